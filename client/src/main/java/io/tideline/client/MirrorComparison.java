package io.tideline.client;

import io.tideline.v1.VerifyMirrorResponse;
import java.util.List;

/** How one partition of a mirror compares with the source. */
public final class MirrorComparison {
    private final VerifyMirrorResponse total;

    MirrorComparison(VerifyMirrorResponse total) {
        this.total = total;
    }

    /** The records that both sides have, and that are the same. */
    public long equalRecords() {
        return total.getEqualRecords();
    }

    /** The records that one side has rightly removed, by compaction or retention. */
    public long removedRecords() {
        return total.getRemovedRecords();
    }

    /** The records that one side of a compacted partition lacks, which compaction may or may not have removed. */
    public long uncheckedRecords() {
        return total.getUncheckedRecords();
    }

    public long differentRecords() {
        return total.getDifferentRecords();
    }

    /** A sentence for each of the first few differences. Empty if none was found. */
    public List<String> differences() {
        return List.copyOf(total.getDifferencesList());
    }
}
