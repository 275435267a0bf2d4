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
public record Transaction(
        String id,
        Epochs epochs,
        int timeoutMs,
        Phase phase,
        Protocol protocol,
        List<PartitionName> partitions,
        OptionalLong startedMs,
        long updatedMs) {
    static final Comparator<PartitionName> PARTITION_ORDER =
            Comparator.comparing(PartitionName::topic).thenComparingInt(PartitionName::partition);

    static Transaction empty(String id, Epochs epochs, int timeoutMs, long nowMs) {
        return new Transaction(id, epochs, timeoutMs, Phase.EMPTY, Protocol.V1, List.of(), OptionalLong.empty(), nowMs);
    }

    /** A copy with only these topics' partitions, for a caller that may not describe the others. */
    public Transaction onlyOn(Predicate<String> topics) {
        List<PartitionName> some =
                partitions.stream().filter(name -> topics.test(name.topic())).toList();
        return new Transaction(id, epochs, timeoutMs, phase, protocol, some, startedMs, updatedMs);
    }

    /** The epoch of the transaction's writes, which is below that of its markers if the decision bumped it. */
    ProducerEpoch writer() {
        ProducerEpoch stored = epochs.stored();
        return phase != Phase.OPEN && protocol == Protocol.V2
                ? new ProducerEpoch(stored.producerId(), stored.epoch() - 1)
                : stored;
    }

    boolean isOpenOn(Collection<PartitionName> wanted) {
        return phase == Phase.OPEN && wanted.stream().allMatch(this::includes);
    }

    boolean includes(PartitionName partition) {
        return Collections.binarySearch(partitions, partition, PARTITION_ORDER) >= 0;
    }

    Transaction openOn(Collection<PartitionName> more, Protocol by, long nowMs) {
        List<PartitionName> all = Stream.concat(partitions.stream(), more.stream())
                .distinct()
                .sorted(PARTITION_ORDER)
                .toList();
        OptionalLong started = phase == Phase.OPEN ? startedMs : OptionalLong.of(nowMs);
        return new Transaction(id, epochs.withoutPrevious(), timeoutMs, Phase.OPEN, by, all, started, nowMs);
    }

    /** This transaction once it is decided. With no partition to write a marker to, it is complete at once. */
    Transaction decided(boolean commit, Epochs after, long nowMs) {
        Transaction ending = new Transaction(
                id,
                after,
                timeoutMs,
                commit ? Phase.COMMITTING : Phase.ABORTING,
                after.equals(epochs) ? Protocol.V1 : Protocol.V2,
                partitions,
                phase == Phase.OPEN ? startedMs : OptionalLong.of(nowMs),
                nowMs);
        return partitions.isEmpty() ? ending.completed(nowMs) : ending;
    }

    Transaction completed(long nowMs) {
        Phase outcome = phase.isCommit() ? Phase.COMMITTED : Phase.ABORTED;
        return new Transaction(id, epochs.afterMarkers(), timeoutMs, outcome, protocol, List.of(), startedMs, nowMs);
    }

    /** The time until it times out. That is capped, in case an earlier coordinator's clock ran ahead. */
    long remainingMs(long nowMs) {
        return Math.max(0, Math.min(timeoutMs, startedMs.orElse(updatedMs) + timeoutMs - nowMs));
    }
}
