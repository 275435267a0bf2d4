package io.tideline.client.internal.producer;

/** The partitioner for keyed records. It matches Kafka's Java client: 32-bit MurmurHash2, with the same seed. */
final class KeyPartitioner {
    private static final int SEED = 0x9747b28c;
    private static final int MIX = 0x5bd1e995;

    private KeyPartitioner() {}

    static int partitionOf(byte[] key, int partitions) {
        return (murmur2(key) & Integer.MAX_VALUE) % partitions;
    }

    private static int murmur2(byte[] key) {
        int hash = SEED ^ key.length;
        int at = 0;
        for (; key.length - at >= Integer.BYTES; at += Integer.BYTES) {
            int word = littleEndian(key, at, Integer.BYTES) * MIX;
            hash = (hash * MIX) ^ ((word ^ (word >>> 24)) * MIX);
        }
        if (at < key.length) {
            hash = (hash ^ littleEndian(key, at, key.length - at)) * MIX;
        }
        hash = (hash ^ (hash >>> 13)) * MIX;
        return hash ^ (hash >>> 15);
    }

    private static int littleEndian(byte[] bytes, int from, int count) {
        int word = 0;
        for (int i = 0; i < count; i++) {
            word |= (bytes[from + i] & 0xFF) << (Byte.SIZE * i);
        }
        return word;
    }
}
