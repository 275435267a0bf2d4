package io.tideline.log;

import java.io.IOException;

/** A log directory works, but this broker must not use it. The message says why and what to do. */
final class WrongDirectoryException extends IOException {
    private static final long serialVersionUID = 1;

    WrongDirectoryException(String message) {
        super(message);
    }
}
