package io.tideline.log.directory;

import java.io.IOException;

/** An error that says a log directory works, but this broker must not use it. The message says why and what to do. */
public final class WrongDirectoryException extends IOException {
    private static final long serialVersionUID = 1;

    public WrongDirectoryException(String message) {
        super(message);
    }
}
