package io.tideline.log.disk;

import java.io.IOException;

/** The disk was too full when the work stopped, though undoing the work may have made room since. */
public final class DiskFullException extends IOException {
    private static final long serialVersionUID = 1;

    public DiskFullException(String message) {
        super(message);
    }
}
