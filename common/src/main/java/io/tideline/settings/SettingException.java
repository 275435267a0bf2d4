package io.tideline.settings;

/** The error for a setting that is unknown, missing or invalid. The message says which and why. */
public final class SettingException extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    public SettingException(String message) {
        super(message);
    }

    public SettingException(String message, Throwable cause) {
        super(message, cause);
    }
}
