package io.tideline.client.internal.producer;

import io.tideline.client.internal.cluster.ClientErrors;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The entry point for one topic's records, which picks the partition of each. Until the topic's partitions are known it
 * parks the records in a queue, so that a send never waits for metadata.
 */
final class TopicQueue {
    private static final int STICKY_CANDIDATES = 8;

    /** @param gone completes once the record has failed or is in a batch */
    private record Parked(PendingRecord record, int bytes, long sentAt, CompletableFuture<Void> gone) {}

    private final String name;
    private final RecordAccumulator accumulator;

    /** This list never shrinks, so a partition keeps its epoch and sequence even if its topic is recreated. */
    private final List<BatchQueue> everUsed = new ArrayList<>();

    private final Deque<Parked> parked = new ArrayDeque<>();
    private CompletableFuture<Void> lastGone = CompletableFuture.completedFuture(null);

    /** The queues, by partition. Null while records are being parked, so that no later record overtakes them. */
    private volatile BatchQueue @Nullable [] routes;

    /** The sticky partition for keyless records (KIP-480). Threads may race to move it, which at worst skips one. */
    private volatile int sticky = ThreadLocalRandom.current().nextInt(1 << 20);

    TopicQueue(String name, RecordAccumulator accumulator) {
        this.name = name;
        this.accumulator = accumulator;
    }

    String name() {
        return name;
    }

    void send(PendingRecord record) throws InterruptedException {
        BatchQueue[] known = routes;
        if (known == null || !fits(record, known)) {
            park(record);
            return;
        }
        BatchQueue queue = queueFor(record, known);
        if (queue != null) {
            queue.append(record);
        }
    }

    private static boolean fits(PendingRecord record, BatchQueue[] known) {
        return record.partition().orElse(0) < known.length;
    }

    /**
     * Picks the record's queue. Returns null if the record has already been appended to the sticky partition's batch.
     */
    private @Nullable BatchQueue queueFor(PendingRecord record, BatchQueue[] known) {
        if (record.partition().isPresent()) {
            return known[record.partition().getAsInt()];
        }
        CustomPartitioner partitioner = accumulator.settings().partitioner;
        if (partitioner != null) {
            return known[partitioner.checkedPartitionOf(name, record, known.length)];
        }
        if (record.key() != null) {
            return known[KeyPartitioner.partitionOf(record.key(), known.length)];
        }
        return known[sticky % known.length].tryAppend(record) ? null : nextSticky(known);
    }

    /** Picks the next sticky partition round-robin, skipping any that has a backlog because it is slow or down. */
    private BatchQueue nextSticky(BatchQueue[] known) {
        int first = (sticky + 1) % known.length;
        int chosen = first;
        for (int i = 0; i < STICKY_CANDIDATES; i++) {
            if (!known[(first + i) % known.length].isBacklogged()) {
                chosen = (first + i) % known.length;
                break;
            }
        }
        sticky = chosen;
        return known[chosen];
    }

    private void park(PendingRecord record) throws InterruptedException {
        int bytes = record.sizeAlone();
        accumulator.reserve(bytes);
        boolean kept = false;
        try {
            kept = parkIfStillUnknown(record, bytes);
        } finally {
            if (!kept) {
                accumulator.pool().adjust(-bytes);
                accumulator.pool().wakeWaiter();
            }
        }
        if (!kept) {
            send(record);
        }
    }

    private synchronized boolean parkIfStillUnknown(PendingRecord record, int bytes) {
        accumulator.checkOpen();
        BatchQueue[] known = routes;
        if (known != null && fits(record, known)) {
            return false;
        }
        routes = null;
        lastGone = new CompletableFuture<>();
        parked.add(new Parked(record.detached(), bytes, System.nanoTime(), lastGone));
        if (parked.size() == 1) {
            accumulator.announce(this);
        }
        return true;
    }

    /** Sets the partition count, and moves the parked records into batches. Only the event loop calls this. */
    void resolve(int partitions) {
        List<Parked> taken;
        // Failures are reported after the lock is released, because they run the application's callbacks.
        List<Runnable> failures = new ArrayList<>();
        synchronized (this) {
            BatchQueue[] before = routes;
            if (before != null && before.length == partitions) {
                return;
            }
            while (everUsed.size() < partitions) {
                everUsed.add(new BatchQueue(new PartitionName(name, everUsed.size()), accumulator));
            }
            BatchQueue[] known = everUsed.subList(0, partitions).toArray(BatchQueue[]::new);
            taken = unparkBy(System.nanoTime());
            for (Parked waiting : taken) {
                try {
                    place(waiting, known);
                } catch (ApiException failure) {
                    failures.add(() -> accumulator.fail(waiting.record, failure));
                }
            }
            routes = known;
        }
        failures.forEach(Runnable::run);
        taken.forEach(waiting -> waiting.gone.complete(null));
    }

    private void place(Parked waiting, BatchQueue[] known) {
        if (!fits(waiting.record, known)) {
            throw ClientErrors.noSuchPartition(
                    new PartitionName(name, waiting.record.partition().orElse(0)), known.length);
        }
        BatchQueue queue = queueFor(waiting.record, known);
        if (queue != null) {
            queue.appendAccepted(waiting.record, waiting.sentAt);
        }
    }

    /** Fails the parked records that were sent by {@code time}. Only the event loop calls this. */
    void failParkedBy(long time, ApiException failure) {
        ApiException neverSent = ClientErrors.withOutcome(failure, false);
        for (Parked waiting : unparkBy(time)) {
            accumulator.fail(waiting.record, neverSent);
            waiting.gone.complete(null);
        }
    }

    private synchronized List<Parked> unparkBy(long time) {
        List<Parked> taken = new ArrayList<>();
        while (!parked.isEmpty() && parked.element().sentAt - time <= 0) {
            accumulator.pool().adjust(-parked.element().bytes);
            taken.add(parked.remove());
        }
        return taken;
    }

    synchronized OptionalLong oldestParkedAt() {
        return parked.isEmpty() ? OptionalLong.empty() : OptionalLong.of(parked.element().sentAt);
    }

    /** Completes once every record sent so far has its outcome. */
    CompletableFuture<Void> settled() {
        CompletableFuture<Void> placed;
        synchronized (this) {
            placed = lastGone;
        }
        return placed.thenCompose(done -> CompletableFuture.allOf(
                partitions().stream().map(BatchQueue::settled).toArray(CompletableFuture<?>[]::new)));
    }

    /** The callbacks of the records that may have no outcome yet. */
    synchronized List<SendCallback> unfinished() {
        return Stream.concat(
                        everUsed.stream().flatMap(queue -> queue.unfinished().stream()),
                        parked.stream().map(waiting -> waiting.record.callback()))
                .toList();
    }

    synchronized List<BatchQueue> partitions() {
        return List.copyOf(everUsed);
    }
}
