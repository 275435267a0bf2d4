package io.tideline.log.format;

/** The entries of {@code .index} and {@code .timeindex}. Offsets in both are relative to the segment's base. */
public final class IndexLayout {
    public static final int OFFSET_ENTRY_BYTES = 8;
    /** int32: a batch's last offset. */
    public static final int BATCH_OFFSET = 0;
    /** int32: where that batch starts. */
    public static final int BATCH_POSITION = 4;

    public static final int TIME_ENTRY_BYTES = 12;
    /** int64: the largest timestamp so far. */
    public static final int TIMESTAMP = 0;
    /** int32: the last offset of the first batch that has it. */
    public static final int TIMESTAMP_OFFSET = 8;

    private IndexLayout() {}
}
