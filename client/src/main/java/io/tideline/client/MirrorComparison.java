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

    public long differentRecords() {
        return total.getDifferentRecords();
    }

    /** A sentence for each of the first few differences. Empty if the copy is right. */
    public List<String> differences() {
        return List.copyOf(total.getDifferencesList());
    }
}
