package io.tideline.log.read;

import java.io.IOException;

/** An error that says the log was truncated after a slice was taken. The disk is fine; discard what was read. */
public final class SliceTruncatedException extends IOException {
    private static final long serialVersionUID = 1;

    SliceTruncatedException(String message) {
        super(message);
    }
}
