package io.tideline.coordinator.transaction;

import io.tideline.coordinator.runtime.CoordinatorLog;
import io.tideline.coordinator.runtime.CoordinatorRecord;
import io.tideline.coordinator.runtime.ReplayedRecord;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The stored transactions of one coordinator, like Kafka's {@code TransactionStateManager}. It makes each one end with
 * no help from its producer: an open one has a timeout, and a decided one has its markers being sent. A step that fails
 * is retried until the coordinator stops.
 */
final class TransactionStateManager {
    private static final Logger LOG = LoggerFactory.getLogger(TransactionStateManager.class);
    private static final long RETRY_MS = 100;

    /** The memory that one partition's transactional ids may take, as {@link #bytesOf} estimates it. */
    private static final long MAX_BYTES = 8 << 20;

    private static final int BYTES_BESIDE_NAME = 300;

    private record Stored(TransactionMetadata transaction, long offset) {}

    private final CoordinatorLog coordinatorLog;
    private final MarkerChannel markers;
    private final Predicate<TransactionMetadata> needsFlush;
    private final Consumer<TransactionMetadata> onTimeout;
    private final Consumer<String> onCompleted;
    /** The latest transaction of each transactional id, least recently changed first. */
    private final Map<String, Stored> transactions = new LinkedHashMap<>();

    private final Map<String, Loop.Timer> timeouts = new LinkedHashMap<>();
    private final Map<String, MarkerChannel.Delivery> deliveries = new LinkedHashMap<>();
    private long bytes;
    private boolean stopped;

    /** @param onTimeout stores the abort, or throws an {@link ApiException} */
    TransactionStateManager(
            CoordinatorLog coordinatorLog,
            MarkerChannel markers,
            Predicate<TransactionMetadata> needsFlush,
            Consumer<TransactionMetadata> onTimeout,
            Consumer<String> onCompleted) {
        this.coordinatorLog = coordinatorLog;
        this.markers = markers;
        this.needsFlush = needsFlush;
        this.onTimeout = onTimeout;
        this.onCompleted = onCompleted;
    }

    void apply(ReplayedRecord entry) {
        String id = TransactionRecords.idIn(entry.key());
        if (transactions.remove(id) != null) {
            bytes -= bytesOf(id);
        }
        if (entry.value() != null) {
            bytes += bytesOf(id);
            transactions.put(id, new Stored(TransactionRecords.decode(id, entry.value()), entry.offset()));
        }
    }

    void start() {
        all().forEach(this::scheduleNextStep);
    }

    void stop() {
        stopped = true;
        timeouts.values().forEach(Loop.Timer::cancel);
        deliveries.values().forEach(MarkerChannel.Delivery::cancel);
    }

    Optional<TransactionMetadata> find(String id) {
        return Optional.ofNullable(transactions.get(id)).map(Stored::transaction);
    }

    /** Whether an unclean election may have lost records that followed the id's latest one. */
    boolean predatesUncleanElection(String id) {
        return coordinatorLog.predatesUncleanElection(Objects.requireNonNull(transactions.get(id)).offset);
    }

    List<TransactionMetadata> all() {
        return transactions.values().stream().map(Stored::transaction).toList();
    }

    /** @throws ApiException if nothing was stored */
    void store(TransactionMetadata next) {
        coordinatorLog.append(
                List.of(new CoordinatorRecord(TransactionRecords.key(next.id()), TransactionRecords.encode(next))));
        scheduleNextStep(next);
    }

    /** @throws ApiException if nothing was stored */
    void forget(TransactionMetadata idle) {
        coordinatorLog.append(List.of(CoordinatorRecord.deletionOf(TransactionRecords.key(idle.id()))));
    }

    /**
     * Makes room by expiring the longest-idle ids early. Refusing instead would block an application that takes a new
     * id for each transaction until the old ids expire.
     *
     * @throws ApiException if there is no room even so
     */
    void makeRoomFor(String newId) {
        while (bytes + bytesOf(newId) > MAX_BYTES) {
            forget(transactions.values().stream()
                    .map(Stored::transaction)
                    .filter(latest -> latest.state().isIdle())
                    .findFirst()
                    .orElseThrow(() -> new ApiException(
                            ErrorCode.UNAVAILABLE,
                            "The coordinator has no room for a new transactional id: all its %d are in a transaction. Retry once some have ended."
                                    .formatted(transactions.size()))));
        }
    }

    private static long bytesOf(String id) {
        return BYTES_BESIDE_NAME + (long) id.length();
    }

    private void scheduleNextStep(TransactionMetadata transaction) {
        // This covers an earlier coordinator's records too, which may be committed and yet fsynced nowhere.
        if (needsFlush.test(transaction)) {
            coordinatorLog.requireFlush();
        }
        String id = transaction.id();
        if (transaction.state() == TransactionState.OPEN) {
            if (!timeouts.containsKey(id)) {
                timeOutAfter(id, transaction.remainingMs(coordinatorLog.nowMs()));
            }
            return;
        }
        Optional.ofNullable(timeouts.remove(id)).ifPresent(Loop.Timer::cancel);
        if (transaction.state().isEnding()) {
            markOnceCommitted(transaction);
        }
    }

    private void timeOutAfter(String id, long delayMs) {
        timeouts.put(id, coordinatorLog.schedule(delayMs, () -> {
            try {
                onTimeout.accept(find(id).orElseThrow());
            } catch (ApiException failure) {
                LOG.debug("The abort of '{}' must wait: {}", id, failure.getMessage());
                timeOutAfter(id, RETRY_MS);
            }
        }));
    }

    /** Sends the markers once the decision is committed, since a new coordinator without it could decide otherwise. */
    private void markOnceCommitted(TransactionMetadata ending) {
        coordinatorLog.afterCommit(
                ending, Reply.of(this::mark, failure -> retry(ending, failure, () -> markOnceCommitted(ending))));
    }

    private void mark(TransactionMetadata ending) {
        if (stopped) {
            return;
        }
        long serial = Objects.requireNonNull(transactions.get(ending.id())).offset;
        var decision = new MarkerChannel.Decision(
                ending.epochs().stored(),
                ending.state().isCommit(),
                ending.protocol(),
                coordinatorLog.epoch(),
                serial,
                needsFlush.test(ending));
        deliveries.put(
                ending.id(),
                markers.write(decision, ending.partitions(), () -> coordinatorLog.execute(() -> complete(ending))));
    }

    private void complete(TransactionMetadata ending) {
        deliveries.remove(ending.id());
        try {
            store(ending.completed(coordinatorLog.nowMs()));
        } catch (ApiException failure) {
            retry(ending, failure, () -> complete(ending));
            return;
        }
        onCompleted.accept(ending.id());
    }

    private void retry(TransactionMetadata ending, ApiException failure, Runnable step) {
        LOG.debug("The end of '{}' must wait: {}", ending.id(), failure.getMessage());
        coordinatorLog.schedule(RETRY_MS, step);
    }
}
