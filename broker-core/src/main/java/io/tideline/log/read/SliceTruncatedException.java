package io.tideline.log.read;

import java.io.IOException;

/** The log was truncated after a slice of it was taken. Nothing is wrong with the disk; discard what was read. */
public final class SliceTruncatedException extends IOException {
    private static final long serialVersionUID = 1;

    SliceTruncatedException(String message) {
        super(message);
    }
}
