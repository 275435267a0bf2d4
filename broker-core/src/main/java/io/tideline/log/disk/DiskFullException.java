package io.tideline.log.disk;

import java.io.IOException;

/** An error that says the disk was full when the work stopped. Undoing the work may have freed space since. */
public final class DiskFullException extends IOException {
    private static final long serialVersionUID = 1;

    public DiskFullException(String message) {
        super(message);
    }
}
