package io.tideline.settings;

/** A setting is unknown, missing or has a value that it cannot take. The message says which and why. */
public final class SettingException extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    public SettingException(String message) {
        super(message);
    }

    public SettingException(String message, Throwable cause) {
        super(message, cause);
    }
}
