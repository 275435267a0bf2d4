package io.tideline.coordinator.runtime;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A record to append to a coordinator's log. A null value makes it a tombstone. */
@SuppressWarnings("ArrayRecordComponent") // The arrays are never compared.
public record CoordinatorRecord(byte[] key, byte @Nullable [] value) {
    private static final int PIECE_BYTES = 64 << 10;

    public int sizeInBytes() {
        return key.length + (value == null ? 0 : value.length);
    }

    public static CoordinatorRecord deletionOf(byte[] key) {
        return new CoordinatorRecord(key, null);
    }

    /** Splits changes that need not be atomic into batches, keeping their order. */
    public static List<List<CoordinatorRecord>> inPieces(List<CoordinatorRecord> changes) {
        List<List<CoordinatorRecord>> pieces = new ArrayList<>();
        int bytes = 0;
        for (CoordinatorRecord change : changes) {
            bytes += change.sizeInBytes();
            if (pieces.isEmpty() || bytes > PIECE_BYTES) {
                pieces.add(new ArrayList<>());
                bytes = change.sizeInBytes();
            }
            pieces.get(pieces.size() - 1).add(change);
        }
        return pieces;
    }
}
