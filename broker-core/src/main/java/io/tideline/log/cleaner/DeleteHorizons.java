package io.tideline.log.cleaner;

import com.google.common.math.LongMath;
import io.tideline.log.config.BrokerClock;
import io.tideline.log.config.LogConfig;
import io.tideline.log.state.SegmentAges;

/**
 * The two times against which delete horizons are checked and set (KIP-534). A delete horizon is the time, stored in a
 * batch, from which the cleaner may drop the batch's tombstones or its marker.
 *
 * @param newMs the horizon for a batch that has none yet
 */
record DeleteHorizons(long reachedMs, long newMs) {
    static DeleteHorizons now(BrokerClock clock, LogConfig.Compaction policy) {
        return new DeleteHorizons(
                clock.reachedMs().orElse(Long.MIN_VALUE),
                LongMath.saturatedAdd(clock.millis(), policy.tombstoneRetentionMs()));
    }

    boolean hasPassed(long horizonMs) {
        return horizonMs <= reachedMs;
    }

    /**
     * Whether a clock that was ahead set this horizon. The cleaner replaces such a horizon, or tombstones would stay
     * longer by that clock's error.
     */
    boolean isTooFarAhead(long horizonMs) {
        return reachedMs != Long.MIN_VALUE && horizonMs > LongMath.saturatedAdd(newMs, SegmentAges.MAX_AHEAD_MS);
    }
}
