package io.tideline.log.format;

import io.tideline.log.disk.Disk;

/** The second extension of a file name, which shows the state of the file. */
public enum FileSuffix {
    LIVE(""),
    /** Being written to replace a live file. Recovery deletes it. */
    TEMPORARY(Disk.TEMPORARY_SUFFIX),
    /** Being written by the cleaner. Recovery deletes it. */
    CLEANED(".cleaned"),
    /** Complete, and about to replace the segments that it covers. Recovery finishes that. */
    SWAP(".swap"),
    /** An empty file that says the live one is being shortened. Recovery syncs that one and deletes this. */
    CUT(".cut"),
    /** Past retention. Recovery deletes it. */
    DELETED(".deleted");

    private final String suffix;

    FileSuffix(String suffix) {
        this.suffix = suffix;
    }

    public String suffix() {
        return suffix;
    }
}
