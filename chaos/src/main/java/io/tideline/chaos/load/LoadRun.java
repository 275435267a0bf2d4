package io.tideline.chaos.load;

import com.google.common.base.Throwables;
import io.tideline.chaos.history.RecordChecker;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.ProgressCounter;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** One load, written to an empty topic and then read back and checked. */
public final class LoadRun {
    private static final Duration POLL_TIMEOUT = Duration.ofMillis(100);
    /** With acks=1 or 0, a record becomes readable some time after its ack. */
    private static final Duration MISSING_AFTER = Duration.ofSeconds(30);

    private final Load load;
    private final int partitions;
    private final Latencies ackLatencies = new Latencies();
    private final Latencies endToEndLatencies = new Latencies();
    /** How many records each writer wrote, once all are acknowledged. */
    private final CompletableFuture<long[]> written = new CompletableFuture<>();

    private volatile @Nullable Throwable sendFailure;
    private volatile long startNanos;
    private volatile OptionalLong stoppedAt = OptionalLong.empty();
    private volatile String phase = "Writing";
    private volatile ProgressCounter counter = new ProgressCounter();

    public LoadRun(Load load, int partitions) {
        this.load = load;
        this.partitions = partitions;
    }

    /** Returns the text of a progress line. Any thread may call it. */
    public String status() {
        return phase + ": " + counter;
    }

    /** The times from when a record was due, or else from when it was sent, to its ack. */
    public Latencies ackLatencies() {
        return ackLatencies;
    }

    /** The times from when a record was due to when it was read. Empty unless {@link #writeAndFollow} ran. */
    public Latencies endToEndLatencies() {
        return endToEndLatencies;
    }

    /** Ends the writing early. Paced records that are overdue are still sent. Any thread may call it. */
    public void stop() {
        stoppedAt = OptionalLong.of(System.nanoTime());
    }

    /** Returns when every record is acknowledged. */
    public Throughput write(Driver.Writer writer) throws InterruptedException {
        Payloads payloads = begin();
        return finish(writeShare(0, writer, payloads));
    }

    /** Gives each of the load's writers a thread, and returns when every record is acknowledged. */
    public Throughput writeTogether(List<Driver.Writer> writers) throws InterruptedException {
        Payloads payloads = begin();
        ExecutorService threads = Executors.newFixedThreadPool(load.writers());
        try {
            List<Future<Long>> shares = IntStream.range(0, load.writers())
                    .mapToObj(index ->
                            threads.submit(() -> writeShare(index, writers.get(index), payloads.forAnotherThread())))
                    .toList();
            long[] counts = new long[shares.size()];
            for (int index = 0; index < counts.length; index++) {
                counts[index] = await(shares.get(index));
            }
            return finish(counts);
        } finally {
            threads.shutdownNow();
        }
    }

    private Payloads begin() {
        var payloads = new Payloads(load);
        startNanos = System.nanoTime();
        return payloads;
    }

    private long writeShare(int index, Driver.Writer writer, Payloads payloads) throws InterruptedException {
        ProgressCounter acked = counter;
        long start = startNanos;
        long count = 0;
        for (long sequence = index; sequence < load.maxRecords() && sendFailure == null; sequence += load.writers()) {
            // A paced record that leaves late is timed from when it was due, or a stall would hide its own cost.
            long due = load.rate().isPresent() ? start + load.dueNanos(sequence) : System.nanoTime();
            if (due - start >= load.duration().toNanos() || isStoppedAt(due)) {
                break;
            }
            waitUntil(due);
            writer.send(payloads.key(sequence), payloads.value(sequence), failure -> {
                if (failure == null) {
                    ackLatencies.recordSince(due);
                    acked.addRecord(load.valueBytes());
                } else {
                    sendFailure = failure;
                }
            });
            count++;
        }
        if (sendFailure == null) {
            writer.flush();
        }
        return count;
    }

    private boolean isStoppedAt(long nanos) {
        OptionalLong stop = stoppedAt;
        return stop.isPresent() && nanos - stop.getAsLong() > 0;
    }

    private Throughput finish(long... countByWriter) {
        Throughput throughput =
                throughputSince(startNanos, LongStream.of(countByWriter).sum());
        Throwable failure = sendFailure;
        if (failure != null) {
            throw new CommandFailure("A write failed: " + failure.getMessage(), failure);
        }
        written.complete(countByWriter);
        return throughput;
    }

    /** Writes a paced load while another thread reads each record as it arrives. */
    public Throughput writeAndFollow(Driver.Writer writer, Driver.Reader reader) throws InterruptedException {
        var following = new FutureTask<>(
                () -> read(reader, sequence -> endToEndLatencies.recordSince(startNanos + load.dueNanos(sequence))));
        var follower = new Thread(following, "follower");
        follower.start();
        try {
            Throughput throughput = write(writer);
            await(following);
            return throughput;
        } finally {
            // The caller is about to close the reader, which only one thread may use.
            written.cancel(false);
            follower.join();
        }
    }

    /** Reads the topic from its start, after a write, and throws unless it holds exactly what was written. */
    public Throughput readBack(Driver.Reader reader) throws InterruptedException {
        ProgressCounter checked = new ProgressCounter();
        counter = checked;
        phase = "Reading back";
        return read(reader, sequence -> checked.addRecord(load.valueBytes()));
    }

    /** As {@link #readBack}, but returns at the last record. Asking whether more follow can wait out a fetch. */
    public Throughput readAgain(Driver.Reader reader) throws InterruptedException {
        var checker = new RecordChecker(partitions, load.writers());
        return readWritten(reader, checker, new Payloads(load).checkedBy(checker, sequence -> {}));
    }

    private Throughput read(Driver.Reader reader, LongConsumer onRecord) throws InterruptedException {
        var checker = new RecordChecker(partitions, load.writers());
        Driver.Sink sink = new Payloads(load).checkedBy(checker, onRecord);
        Throughput throughput = readWritten(reader, checker, sink);
        // Any further record is a greeting, or else a duplicate or a record never sent, at which the checker throws.
        while (!reader.isAtEnd()) {
            requireNotInterrupted();
            reader.poll(POLL_TIMEOUT, sink);
        }
        checker.requireExactly(written.join());
        return throughput;
    }

    private Throughput readWritten(Driver.Reader reader, RecordChecker checker, Driver.Sink sink)
            throws InterruptedException {
        long start = System.nanoTime();
        long lastProgress = start;
        while (!written.isDone()
                || checker.count() < LongStream.of(written.join()).sum()) {
            requireNotInterrupted();
            long before = checker.count();
            reader.poll(POLL_TIMEOUT, sink);
            if (checker.count() > before || !written.isDone()) {
                lastProgress = System.nanoTime();
            } else if (System.nanoTime() - lastProgress > MISSING_AFTER.toNanos()) {
                break;
            }
        }
        Throughput throughput = throughputSince(start, checker.count());
        checker.requireExactly(written.join());
        return throughput;
    }

    private Throughput throughputSince(long start, long records) {
        return new Throughput(records, records * load.valueBytes(), Duration.ofNanos(System.nanoTime() - start));
    }

    private void waitUntil(long dueNanos) throws InterruptedException {
        requireNotInterrupted();
        while (load.rate().isPresent() && dueNanos - System.nanoTime() > 0) {
            LockSupport.parkNanos(dueNanos - System.nanoTime());
            requireNotInterrupted();
        }
    }

    private static void requireNotInterrupted() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }

    private static <T> T await(Future<T> task) throws InterruptedException {
        try {
            return task.get();
        } catch (ExecutionException e) {
            throw new CommandFailure(String.valueOf(Throwables.getRootCause(e).getMessage()), e);
        }
    }
}
