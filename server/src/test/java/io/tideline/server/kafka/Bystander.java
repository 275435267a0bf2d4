package io.tideline.server.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.util.ResourceLeakDetector;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.protocol.Errors;

/** Writes with {@code acks=all} to broker 1, one record after another, while a test burdens that broker. */
final class Bystander implements AutoCloseable {
    /** A second, and as much again for a busy test machine. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final ResourceLeakDetector.Level leakDetection = ResourceLeakDetector.getLevel();
    private final AtomicLong longestWaitNanos = new AtomicLong();
    private final CompletableFuture<Void> writing;
    private volatile boolean stopped;

    Bystander(TestCluster cluster, Requests topic) {
        // Leak detection takes a stack trace for every field of a reply, and the waits would measure that.
        ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.DISABLED);
        Wire wire = cluster.connect(1);
        write(wire, topic);
        writing = CompletableFuture.runAsync(
                () -> {
                    try (wire) {
                        while (!stopped) {
                            long start = System.nanoTime();
                            write(wire, topic);
                            longestWaitNanos.accumulateAndGet(System.nanoTime() - start, Math::max);
                        }
                    }
                },
                task -> new Thread(task, "bystander").start());
    }

    Duration longestWait() {
        return Duration.ofNanos(longestWaitNanos.get());
    }

    /** Stops, and checks that no write failed or waited long. */
    void assertUndisturbed() {
        close();
        assertThat(longestWait()).isLessThan(PATIENCE);
    }

    @Override
    public void close() {
        stopped = true;
        ResourceLeakDetector.setLevel(leakDetection);
        writing.join();
    }

    private static void write(Wire wire, Requests topic) {
        assertThat(wire.errorOf(topic.produce(1, "tick"), 13)).isEqualTo(Errors.NONE);
    }
}
