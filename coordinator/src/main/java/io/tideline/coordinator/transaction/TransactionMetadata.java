package io.tideline.coordinator.transaction;

import io.tideline.model.PartitionName;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A transactional id and its latest transaction: one record of the transaction log, like Kafka's
 * {@code TransactionMetadata}.
 *
 * @param protocol how the transaction was opened or, once it is decided, how it was ended
 * @param partitions sorted, and empty once the transaction is complete
 */
public record TransactionMetadata(
        String id,
        ProducerEpochs epochs,
        int timeoutMs,
        TransactionState state,
        TransactionVersion protocol,
        List<PartitionName> partitions,
        OptionalLong startedMs,
        long updatedMs) {
    static final Comparator<PartitionName> PARTITION_ORDER =
            Comparator.comparing(PartitionName::topic).thenComparingInt(PartitionName::partition);

    static TransactionMetadata empty(String id, ProducerEpochs epochs, int timeoutMs, long nowMs) {
        return new TransactionMetadata(
                id,
                epochs,
                timeoutMs,
                TransactionState.EMPTY,
                TransactionVersion.V1,
                List.of(),
                OptionalLong.empty(),
                nowMs);
    }

    /** A copy with only these topics' partitions, for a caller that may not describe the others. */
    public TransactionMetadata onlyOn(Predicate<String> topics) {
        List<PartitionName> some =
                partitions.stream().filter(name -> topics.test(name.topic())).toList();
        return new TransactionMetadata(id, epochs, timeoutMs, state, protocol, some, startedMs, updatedMs);
    }

    /** The epoch of the transaction's writes, which is below that of its markers if the decision bumped it. */
    ProducerEpoch writer() {
        ProducerEpoch stored = epochs.stored();
        return state != TransactionState.OPEN && protocol == TransactionVersion.V2
                ? new ProducerEpoch(stored.producerId(), stored.epoch() - 1)
                : stored;
    }

    boolean isOpenOn(Collection<PartitionName> wanted) {
        return state == TransactionState.OPEN && wanted.stream().allMatch(this::includes);
    }

    boolean includes(PartitionName partition) {
        return Collections.binarySearch(partitions, partition, PARTITION_ORDER) >= 0;
    }

    TransactionMetadata openOn(Collection<PartitionName> more, TransactionVersion by, long nowMs) {
        List<PartitionName> all = Stream.concat(partitions.stream(), more.stream())
                .distinct()
                .sorted(PARTITION_ORDER)
                .toList();
        OptionalLong started = state == TransactionState.OPEN ? startedMs : OptionalLong.of(nowMs);
        return new TransactionMetadata(
                id, epochs.withoutPrevious(), timeoutMs, TransactionState.OPEN, by, all, started, nowMs);
    }

    /** This transaction once it is decided. With no partition to write a marker to, it is complete at once. */
    TransactionMetadata decided(boolean commit, ProducerEpochs after, long nowMs) {
        TransactionMetadata ending = new TransactionMetadata(
                id,
                after,
                timeoutMs,
                commit ? TransactionState.COMMITTING : TransactionState.ABORTING,
                after.equals(epochs) ? TransactionVersion.V1 : TransactionVersion.V2,
                partitions,
                state == TransactionState.OPEN ? startedMs : OptionalLong.of(nowMs),
                nowMs);
        return partitions.isEmpty() ? ending.completed(nowMs) : ending;
    }

    TransactionMetadata completed(long nowMs) {
        TransactionState outcome = state.isCommit() ? TransactionState.COMMITTED : TransactionState.ABORTED;
        return new TransactionMetadata(
                id, epochs.afterMarkers(), timeoutMs, outcome, protocol, List.of(), startedMs, nowMs);
    }

    /** The time until it times out. That is capped, in case an earlier coordinator's clock ran ahead. */
    long remainingMs(long nowMs) {
        return Math.max(0, Math.min(timeoutMs, startedMs.orElse(updatedMs) + timeoutMs - nowMs));
    }
}
