package io.tideline.benchmarks;

import com.google.common.primitives.Longs;
import io.tideline.chaos.history.RecordChecker;
import io.tideline.chaos.load.Driver;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.process.Await;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One producer with its default settings, which writes to each partition in turn, on schedule however late the acks are. */
final class PacedWriter implements AutoCloseable {
    /** Each partition gets a record this often, unless that would exceed {@link #MAX_RATE}. */
    private static final Duration INTERVAL = Duration.ofMillis(10);

    private static final int MAX_RATE = 4_000;

    private static final int VALUE_BYTES = 100;
    /** Each client library has its own record numbers, so that both can share a topic. */
    static final int WRITERS = 2;

    private final SystemUnderTest system;
    private final List<Integer> partitions;
    private final Driver.Writer writer;
    private final AckGaps gaps;
    private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
    private volatile @Nullable Throwable failure;

    /** Only the clock's thread uses this, until that thread has ended. */
    private long sent;

    /** Writes to these partitions only. */
    PacedWriter(Testbed testbed, SystemUnderTest system, String topic, List<Integer> partitions) {
        this.system = system;
        this.partitions = partitions;
        this.writer = testbed.driver(system.usesKafkaClient(), Map.of()).openWriter(topic);
        this.gaps = new AckGaps(partitions.size(), System.nanoTime());
    }

    static byte[] value(int writer, long nth) {
        return ByteBuffer.allocate(VALUE_BYTES).putLong(nth * WRITERS + writer).array();
    }

    /** Returns a sink for a topic whose writers used every partition. It throws at a record that is damaged or misplaced. */
    static Driver.Sink checkedBy(RecordChecker checker, int partitions, long[] writtenByWriter) {
        return (partition, key, value) -> {
            long number = value != null && value.length == VALUE_BYTES ? Longs.fromByteArray(value) : -1;
            int writer = Math.floorMod(number, WRITERS);
            long nth = number / WRITERS;
            if (number < 0
                    || nth >= writtenByWriter[writer]
                    || nth % partitions != partition
                    || !Arrays.equals(value, value(writer, nth))) {
                throw RecordChecker.neverWritten(partition);
            }
            checker.require(partition, number);
        };
    }

    /** Which of the {@link #WRITERS} this is. */
    int index() {
        return system.usesKafkaClient() ? 0 : 1;
    }

    SystemUnderTest system() {
        return system;
    }

    void start() {
        long periodNanos = Math.max(INTERVAL.toNanos() / partitions.size(), TimeUnit.SECONDS.toNanos(1) / MAX_RATE);
        clock.scheduleAtFixedRate(this::sendNext, 0, periodNanos, TimeUnit.NANOSECONDS);
    }

    /** @throws CommandFailure once a write has failed */
    AckGaps gaps() {
        requireNoFailure();
        return gaps;
    }

    /** Stops writing, and returns the number of records, all of which are then acknowledged. */
    long finish() throws InterruptedException {
        clock.shutdown();
        Await.until("the last write", clock::isTerminated);
        writer.flush();
        requireNoFailure();
        return sent;
    }

    @Override
    public void close() {
        clock.shutdownNow();
        writer.close();
    }

    private void sendNext() {
        int partition = (int) (sent % partitions.size());
        long sentAt = System.nanoTime();
        try {
            writer.sendTo(partitions.get(partition), value(index(), sent++), failed -> {
                if (failed == null) {
                    gaps.onAck(partition, sentAt, System.nanoTime());
                } else {
                    failure = failed;
                }
            });
        } catch (RuntimeException e) {
            failure = e;
        }
    }

    private void requireNoFailure() {
        Throwable cause = failure;
        if (cause != null) {
            throw new CommandFailure("%s: a write failed: %s".formatted(system, cause.getMessage()), cause);
        }
    }
}
