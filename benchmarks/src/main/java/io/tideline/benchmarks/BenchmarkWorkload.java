package io.tideline.benchmarks;

import io.tideline.chaos.load.Load;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;

/** The workloads of the comparison. Both client libraries take the same settings, so both get the same ones. */
enum BenchmarkWorkload {
    /** 1 KiB records in 16 KiB batches. */
    DEFAULT,
    /** 100-byte records with keys. */
    SMALL_KEYED,
    /** 1 KiB records in 256 KiB batches. */
    LARGE_BATCHES,
    /** As the default, with an fsync on every replica. */
    FLUSH,
    /** As the default, from 50 producers to 100 partitions. */
    MANY_PRODUCERS,
    /** Reads the {@link Backlog} from the page cache. */
    CONSUME,
    LATENCY_1K,
    LATENCY_10K,
    /** 1,000 records a second, while another consumer reads the {@link Backlog} from the disk. */
    COLD_BACKLOG,
    /** From starting a new cluster to its first ack. */
    LAUNCH;

    static final int PARTITIONS = 6;
    static final int REPLICAS = 3;

    /** Bounds the disk and the page cache that one round takes, whatever the throughput. */
    private static final int MAX_ROUND_BYTES = 1 << 30;

    Load load(Duration duration) {
        int valueBytes = this == SMALL_KEYED ? 100 : 1024;
        return new Load(
                valueBytes,
                this == SMALL_KEYED,
                rate(),
                duration,
                MAX_ROUND_BYTES / valueBytes,
                this == MANY_PRODUCERS ? 50 : 1);
    }

    int partitions() {
        return this == MANY_PRODUCERS ? 100 : PARTITIONS;
    }

    OptionalInt rate() {
        return switch (this) {
            case LATENCY_1K, COLD_BACKLOG -> OptionalInt.of(1_000);
            case LATENCY_10K -> OptionalInt.of(10_000);
            default -> OptionalInt.empty();
        };
    }

    Map<String, String> producerSettings() {
        int batchBytes = this == LARGE_BATCHES ? 256 << 10 : 16 << 10;
        // Fifty default buffers would not fit in the heap. The smaller one still holds a batch for every partition.
        int bufferBytes = this == MANY_PRODUCERS ? 2 << 20 : 32 << 20;
        // Fifty clients that connect at once, in a cold JVM, keep two cores busy for longer than the default allows.
        return Map.of(
                "socket.connection.setup.timeout.ms",
                "30000",
                "acks",
                "all",
                "batch.size",
                String.valueOf(batchBytes),
                "buffer.memory",
                String.valueOf(bufferBytes),
                "linger.ms",
                rate().isPresent() ? "0" : "5");
    }

    Map<String, String> topicSettings() {
        return this == FLUSH
                ? Map.of("min.insync.replicas", "2", "flush.messages", "1")
                : Map.of("min.insync.replicas", "2");
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
