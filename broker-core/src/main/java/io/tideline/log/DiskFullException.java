package io.tideline.log;

import java.io.IOException;

/** The disk was too full when the work stopped, though undoing the work may have made room since. */
final class DiskFullException extends IOException {
    private static final long serialVersionUID = 1;

    DiskFullException(String message) {
        super(message);
    }
}
