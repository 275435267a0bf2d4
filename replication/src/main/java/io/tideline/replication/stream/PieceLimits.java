package io.tideline.replication.stream;

import io.tideline.replication.state.FeatureLevel;
import io.tideline.wire.Transport;

/**
 * The sizes by which large batches are cut up for a fetch stream, so that they hold up no other partition on it.
 *
 * @param maxWholeBytes a larger batch travels in pieces
 * @param pieceBytes the largest piece
 * @param maxBatchesAtOnce how many batches one broker receives in pieces at a time, from all its leaders
 */
public record PieceLimits(int maxWholeBytes, int pieceBytes, int maxBatchesAtOnce) {
    /** A batch within the default {@code max.message.bytes} travels whole, which saves it a round trip. */
    public static final PieceLimits DEFAULT = new PieceLimits(2 << 20, 256 << 10, 8);

    /** Feature level 1 has no pieces, so a batch must fit in one message beside that message's header. */
    public static final int LEVEL_1_MAX_BATCH_BYTES = Transport.MAX_MESSAGE_BYTES - (64 << 10);

    public int maxWholeBytesAt(FeatureLevel level) {
        return level.isAtLeast(FeatureLevel.V2) ? maxWholeBytes : LEVEL_1_MAX_BATCH_BYTES;
    }
}
