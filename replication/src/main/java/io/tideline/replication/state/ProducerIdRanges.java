package io.tideline.replication.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;

/**
 * The ranges from which clusters give out producer ids. A mirror brings another cluster's ids here, so each cluster takes
 * a range by its cluster id. Kafka counts up from 0, far below all of them.
 */
public final class ProducerIdRanges {
    /** Release 0.1.0 began here, with its first broker epoch. */
    private static final long FIRST_SHARED = 1L << Integer.SIZE;

    private static final long LOWEST_START = 1L << 48;
    /** Ids stay below 2^53, which a reader of JSON can hold exactly. */
    private static final int STARTS = 30 << 16;

    /** A broker that is gone may have had a later epoch than any that lives, though not by this much. */
    private static final long EPOCH_MARGIN = 1_000;

    private ProducerIdRanges() {}

    public static long startFor(String clusterId) {
        long start = Math.floorMod(Hashing.sha256().hashString(clusterId, UTF_8).asLong(), STARTS);
        return LOWEST_START + (start << Integer.SIZE);
    }

    /** Whether the id is from release 0.1.0, in which every cluster gave out the same ones. */
    public static boolean isShared(long producerId) {
        return producerId >= FIRST_SHARED && producerId < LOWEST_START;
    }

    /** Whether this cluster may have given out the id. If not, a producer that has it has brought it from elsewhere. */
    public static boolean mayBeFrom(LiveBrokers cluster, long producerId) {
        long newestEpoch =
                cluster.peers().values().stream().mapToLong(Peer::epoch).reduce(cluster.brokerEpoch(), Math::max);
        long issuerEpoch = (producerId - startFor(cluster.clusterId())) >> Integer.SIZE;
        return isShared(producerId) || (issuerEpoch > 0 && issuerEpoch <= newestEpoch + EPOCH_MARGIN);
    }
}
