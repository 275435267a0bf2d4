package io.tideline.client.internal.producer;

import io.tideline.model.PartitionName;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.Compression;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One partition's queue of batches, which callers' threads fill and the event loop drains. */
final class BatchQueue {
    /** Full batches wake the event loop at once when they reach this size. Less can wait, to share a message. */
    private static final int URGENT_BYTES = 48 << 10;

    private static final long FULL_BATCH_DELAY_NANOS = 5_000_000;

    private static final class OpenBatch {
        final byte[] array;
        final BatchBuilder builder;
        final List<SendCallback> callbacks;
        final long createdAt;

        OpenBatch(byte[] array, int expectedRecords, long createdAt) {
            this.array = array;
            this.builder = new BatchBuilder(ByteBuffer.wrap(array));
            this.callbacks = new ArrayList<>(expectedRecords);
            this.createdAt = createdAt;
        }
    }

    private final PartitionName name;
    private final RecordAccumulator accumulator;
    private final ProducerSettings settings;
    /** Every batch that was opened here and has no outcome yet. */
    private final Set<OpenBatch> unsettled = ConcurrentHashMap.newKeySet();

    private @Nullable OpenBatch open;
    private List<ProducerBatch> full = new ArrayList<>();
    private int fullBytes;
    private int lastRecordCount;
    private CompletableFuture<Void> lastSettled = CompletableFuture.completedFuture(null);

    /** Whether the sender knows that this queue has batches. */
    private boolean announced;

    private volatile boolean backlogged;

    BatchQueue(PartitionName name, RecordAccumulator accumulator) {
        this.name = name;
        this.accumulator = accumulator;
        this.settings = accumulator.settings();
    }

    PartitionName name() {
        return name;
    }

    /** Adds the record if a batch is open and has room. */
    synchronized boolean tryAppend(PendingRecord record) {
        accumulator.checkOpen();
        return appendToOpen(record);
    }

    /** Adds the record, waiting for memory if it needs a new batch. */
    void append(PendingRecord record) throws InterruptedException {
        if (tryAppend(record)) {
            return;
        }
        int bytes = arraySizeFor(record);
        accumulator.reserve(bytes);
        byte[] array = accumulator.pool().take(bytes);
        boolean used = false;
        try {
            synchronized (this) {
                if (!tryAppend(record)) {
                    openWith(record, array, System.nanoTime());
                    used = true;
                }
            }
        } finally {
            if (!used) {
                accumulator.pool().give(array);
                accumulator.pool().wakeWaiter();
            }
        }
    }

    /** Adds a record that was accepted earlier, so neither a full buffer nor a closing producer may reject it. */
    synchronized void appendAccepted(PendingRecord record, long sentAt) {
        if (!appendToOpen(record)) {
            int bytes = arraySizeFor(record);
            accumulator.pool().adjust(bytes);
            openWith(record, accumulator.pool().take(bytes), sentAt);
        }
    }

    private int arraySizeFor(PendingRecord record) {
        return Math.max(settings.batchBytes, record.sizeAlone());
    }

    private boolean appendToOpen(PendingRecord record) {
        OpenBatch batch = open;
        if (batch == null) {
            return false;
        }
        if (!batch.builder.hasRoomFor(
                record.timestamp(), record.key(), record.value(), record.headers(), batch.array.length)) {
            sealFull(batch);
            return false;
        }
        add(record, batch);
        return true;
    }

    private static void add(PendingRecord record, OpenBatch batch) {
        batch.builder.append(record.timestamp(), record.key(), record.value(), record.headers());
        batch.callbacks.add(record.callback());
    }

    private void openWith(PendingRecord record, byte[] array, long now) {
        OpenBatch batch = new OpenBatch(array, lastRecordCount + 1, now);
        open = batch;
        lastSettled = new CompletableFuture<>();
        unsettled.add(batch);
        lastSettled.thenRun(() -> unsettled.remove(batch));
        add(record, batch);
        if (!announced) {
            announced = true;
            accumulator.announce(this);
        }
        if (batch.builder.sizeInBytes() == array.length) {
            sealFull(batch);
        } else if (!backlogged) {
            accumulator.wakeup().wakeUnlessDueBy(accumulator.shouldSkipLinger() ? now : now + settings.lingerNanos);
        }
    }

    private void sealFull(OpenBatch batch) {
        ProducerBatch sealed = seal(batch);
        full.add(sealed);
        fullBytes += sealed.bytes().remaining();
        if (backlogged) {
            return; // The event that clears the backlog also makes the sender visit this queue.
        }
        if (fullBytes >= URGENT_BYTES) {
            accumulator.wakeup().wake();
        } else {
            accumulator
                    .wakeup()
                    .wakeUnlessDueBy(batch.createdAt + Math.min(settings.lingerNanos, FULL_BATCH_DELAY_NANOS));
        }
    }

    private ProducerBatch seal(OpenBatch batch) {
        ByteBuffer bytes = settings.transactionalId.isPresent()
                ? batch.builder.buildTransactional(settings.compression, BatchView.NO_PRODUCER, -1, -1)
                : batch.builder.build(settings.compression, BatchView.NO_PRODUCER, -1, -1);
        ProducerBatch sealed = new ProducerBatch(bytes, batch.callbacks, batch.createdAt, lastSettled);
        if (settings.compression != Compression.NONE) {
            accumulator.pool().adjust(sealed.array().length);
            accumulator.pool().give(batch.array);
        }
        open = null;
        lastRecordCount = batch.callbacks.size();
        return sealed;
    }

    synchronized List<ProducerBatch> takeFull() {
        backlogged = false;
        if (full.isEmpty()) {
            return List.of();
        }
        List<ProducerBatch> taken = full;
        full = new ArrayList<>();
        fullBytes = 0;
        return taken;
    }

    /** Takes every full batch, and then the open one if it was opened by {@code time}. */
    synchronized List<ProducerBatch> takeOpenedBy(long time) {
        if (open != null && open.createdAt - time <= 0) {
            full.add(seal(open));
        }
        return takeFull();
    }

    synchronized OptionalLong openedAt() {
        return open == null ? OptionalLong.empty() : OptionalLong.of(open.createdAt);
    }

    /** Records that the sender holds batches of this queue that it cannot send yet. The next take clears the mark. */
    void markBacklogged() {
        backlogged = true;
    }

    boolean isBacklogged() {
        return backlogged;
    }

    /** If the queue is empty, lets the sender forget it until it is announced again, and returns true. */
    synchronized boolean retireIfEmpty() {
        announced = open != null || !full.isEmpty();
        return !announced;
    }

    /** Completes once every record added so far has its outcome. */
    synchronized CompletableFuture<Void> settled() {
        return lastSettled;
    }

    synchronized List<SendCallback> unfinished() {
        // The event loop may be clearing a list without this lock, which a copy survives.
        return unsettled.stream()
                .flatMap(batch -> new ArrayList<>(batch.callbacks).stream())
                .filter(Objects::nonNull)
                .toList();
    }
}
