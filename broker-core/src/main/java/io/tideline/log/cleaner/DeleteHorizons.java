package io.tideline.log.cleaner;

import com.google.common.math.LongMath;
import io.tideline.log.config.BrokerClock;
import io.tideline.log.config.LogConfig;
import io.tideline.log.state.SegmentAges;

/**
 * Judges and makes delete horizons at one moment. A delete horizon is the time, stored in a batch, from which the cleaner
 * may drop the batch's tombstones or its marker.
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
     * A clock that was ahead made such a horizon. It is replaced, or it would keep tombstones for as long as that clock
     * erred.
     */
    boolean isTooFarAhead(long horizonMs) {
        return reachedMs != Long.MIN_VALUE && horizonMs > LongMath.saturatedAdd(newMs, SegmentAges.MAX_AHEAD_MS);
    }
}
