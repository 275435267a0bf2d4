package io.tideline.coordinator.cluster.liveness;

import io.tideline.log.config.BrokerClock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The median of this broker's wall clock and its peers', which no single wrong clock can move. An even number of clocks
 * has two medians, and the true time lies between them: the earlier one expires things and the later one stamps them.
 *
 * <p>Every other clock is kept as its <em>origin</em>, the time that it gives to this process's start. Adding the
 * uptime reads it. With fewer than two peers, the last origin that was agreed counts as one more clock. A broker that
 * has heard no peer since it started has only ZooKeeper's clock to compare with.
 */
public final class ClusterClock implements BrokerClock {
    /** A clock that is further than this from another is reported, and stamps nothing if it is the one ahead. */
    private static final long MAX_SKEW_MS = 60_000;

    /** ZooKeeper may share this machine's clock, so peers get this long to be heard before the two expire anything. */
    static final long WAIT_FOR_PEERS_MS = 600_000;

    /** How long a peer's clock reading counts. A peer that has fallen silent may have had its clock set right since. */
    static final long READING_LIFETIME_MS = 3_000;

    private static final Logger LOG = LoggerFactory.getLogger(ClusterClock.class);

    /**
     * How early a timestamp may be. Within this the broker uses its own clock, which does not jitter as readings do.
     */
    private static final long MAX_STAMP_LAG_MS = 1_000;

    private record Reading(long originMs, long heardAtUptimeMs) {}

    /**
     * The median of sorted origins and one more is that one, clamped between two neighbours. So reading sorts nothing.
     */
    private record Median(long floorMs, long ceilingMs) {
        static Median atRank(int rank, List<Long> sorted) {
            return new Median(
                    rank > 0 ? sorted.get(rank - 1) : Long.MIN_VALUE,
                    rank < sorted.size() ? sorted.get(rank) : Long.MAX_VALUE);
        }

        long with(long ownOriginMs) {
            return Math.max(floorMs, Math.min(ownOriginMs, ceilingMs));
        }
    }

    private record Estimate(Median earlier, Median later, long expiresFromUptimeMs) {
        static Estimate of(List<Long> otherOrigins, long expiresFromUptimeMs) {
            List<Long> sorted = new ArrayList<>(otherOrigins);
            Collections.sort(sorted);
            return new Estimate(
                    Median.atRank(sorted.size() / 2, sorted),
                    Median.atRank((sorted.size() + 1) / 2, sorted),
                    expiresFromUptimeMs);
        }
    }

    private final InstantSource wall;
    private final LongSupplier monotonicNanos;
    private final long startedNanos;
    private volatile Estimate estimate = Estimate.of(List.of(), Long.MAX_VALUE);

    // The fields below are guarded by this object's lock.
    private final Map<Integer, Reading> peers = new TreeMap<>();
    private final Set<String> disagreeing = new HashSet<>();
    private OptionalLong agreedOriginMs = OptionalLong.empty();
    private OptionalLong zooKeeperOriginMs = OptionalLong.empty();
    private boolean onlyBroker;

    public ClusterClock(InstantSource wall, LongSupplier monotonicNanos) {
        this.wall = wall;
        this.monotonicNanos = monotonicNanos;
        this.startedNanos = monotonicNanos.getAsLong();
    }

    @Override
    public long millis() {
        long ownMs = wall.millis();
        long uptimeMs = uptimeMs();
        long medianMs = estimate.later.with(ownMs - uptimeMs) + uptimeMs;
        return ownMs >= medianMs - MAX_STAMP_LAG_MS && ownMs <= medianMs + MAX_SKEW_MS ? ownMs : medianMs;
    }

    @Override
    public Instant instant() {
        return Instant.ofEpochMilli(millis());
    }

    @Override
    public OptionalLong reachedMs() {
        Estimate now = estimate;
        long uptimeMs = uptimeMs();
        return uptimeMs < now.expiresFromUptimeMs
                ? OptionalLong.empty()
                : OptionalLong.of(now.earlier.with(wall.millis() - uptimeMs) + uptimeMs);
    }

    @Override
    public long uptimeMs() {
        return (monotonicNanos.getAsLong() - startedNanos) / 1_000_000;
    }

    /** The time that heartbeats carry. If they carried the median, one wrong clock could count twice. */
    long ownWallMs() {
        return wall.millis();
    }

    synchronized void onPeerClock(int broker, long wallMs) {
        long uptimeMs = uptimeMs();
        if (peers.put(broker, new Reading(wallMs - uptimeMs, uptimeMs)) == null) {
            refresh();
        }
    }

    synchronized void onZooKeeperClock(long wallMs) {
        zooKeeperOriginMs = OptionalLong.of(wallMs - uptimeMs());
        refresh();
    }

    /** A cluster of one broker has no replica to protect, and goes by that broker's clock. */
    synchronized void setOnlyBroker(boolean isOnlyBroker) {
        if (onlyBroker != isOnlyBroker) {
            onlyBroker = isOnlyBroker;
            refresh();
        }
    }

    /** Takes in the latest readings, and drops those that are stale. */
    synchronized void refresh() {
        long uptimeMs = uptimeMs();
        long ownOriginMs = wall.millis() - uptimeMs;
        peers.values().removeIf(reading -> uptimeMs - reading.heardAtUptimeMs > READING_LIFETIME_MS);
        List<Long> origins = new ArrayList<>();
        peers.forEach((broker, reading) -> {
            origins.add(reading.originMs);
            compare("broker " + broker, reading.originMs - ownOriginMs);
        });
        if (peers.size() < 2) {
            agreedOriginMs.ifPresent(origins::add);
        }
        if (onlyBroker) {
            estimate = Estimate.of(List.of(), 0);
        } else if (!origins.isEmpty()) {
            estimate = Estimate.of(origins, 0);
            long earlierMs = estimate.earlier.with(ownOriginMs);
            if (!peers.isEmpty() && estimate.later.with(ownOriginMs) - earlierMs <= MAX_STAMP_LAG_MS) {
                agreedOriginMs = OptionalLong.of(earlierMs);
            }
        } else if (zooKeeperOriginMs.isPresent()) {
            estimate = Estimate.of(List.of(zooKeeperOriginMs.getAsLong()), WAIT_FOR_PEERS_MS);
            compare("ZooKeeper", zooKeeperOriginMs.getAsLong() - ownOriginMs);
        } else {
            estimate = Estimate.of(List.of(), Long.MAX_VALUE);
        }
    }

    private void compare(String other, long aheadMs) {
        // A disagreement ends only at half the limit, so that a clock near the limit does not fill the log.
        if (Math.abs(aheadMs) > MAX_SKEW_MS && disagreeing.add(other)) {
            LOG.warn(
                    "The clock of {} is {} s {} this broker's, which shows {}. Set the wrong one right, and check its"
                            + " NTP. Until then data expires only by a time that two clocks have reached",
                    other,
                    Duration.ofMillis(Math.abs(aheadMs)).toSeconds(),
                    aheadMs > 0 ? "ahead of" : "behind",
                    wall.instant());
        } else if (Math.abs(aheadMs) <= MAX_SKEW_MS / 2 && disagreeing.remove(other)) {
            LOG.info("The clock of {} agrees with this broker's again", other);
        }
    }
}
