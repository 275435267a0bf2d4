package io.tideline.log.config;

import java.time.Instant;
import java.time.InstantSource;
import java.util.OptionalLong;

/**
 * The clock of a broker whose own wall clock may be wrong. Take timestamps from {@link #millis} and expire data by
 * {@link #reachedMs}: the first errs late and the second early, so their difference never overstates an age.
 * Thread-safe.
 */
public interface BrokerClock extends InstantSource {
    /** A time that has certainly passed. Empty until another broker's clock is known; nothing expires before. */
    OptionalLong reachedMs();

    /** How long this process has run. No change of a wall clock affects it. */
    long uptimeMs();

    /** A clock that trusts a single source, for logs that belong to no cluster. */
    static BrokerClock trusting(InstantSource clock) {
        long startedMs = clock.millis();
        return new BrokerClock() {
            @Override
            public Instant instant() {
                return clock.instant();
            }

            @Override
            public OptionalLong reachedMs() {
                return OptionalLong.of(clock.millis());
            }

            @Override
            public long uptimeMs() {
                return clock.millis() - startedMs;
            }
        };
    }
}
