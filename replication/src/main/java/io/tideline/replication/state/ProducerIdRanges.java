package io.tideline.replication.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;

/**
 * The ranges from which clusters give out producer ids. A mirror brings another cluster's ids here, so each cluster takes
 * a range by its cluster id. Kafka counts up from 0, far below all of them.
 */
public final class ProducerIdRanges {
    private static final long LOWEST_START = 1L << 48;
    /** Ids stay below 2^53, which a reader of JSON can hold exactly. */
    private static final int STARTS = 30 << 16;

    private ProducerIdRanges() {}

    public static long startFor(String clusterId) {
        long start = Math.floorMod(Hashing.sha256().hashString(clusterId, UTF_8).asLong(), STARTS);
        return LOWEST_START + (start << Integer.SIZE);
    }

    /** Whether the id is from Kafka or from release 0.1.0, in which every cluster gave out the same ones. */
    public static boolean isShared(long producerId) {
        return producerId < LOWEST_START;
    }
}
