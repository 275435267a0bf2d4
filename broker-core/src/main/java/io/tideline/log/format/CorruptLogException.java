package io.tideline.log.format;

import java.io.IOException;

/** An error that says a read succeeded, but the file does not hold what was written. */
public final class CorruptLogException extends IOException {
    private static final long serialVersionUID = 1;

    private final transient Corruption corruption;

    public CorruptLogException(Corruption corruption) {
        super(corruption.toString());
        this.corruption = corruption;
    }

    public Corruption corruption() {
        return corruption;
    }
}
