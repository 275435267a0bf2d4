package io.tideline.client;

import io.tideline.v1.DescribeTransactionResponse;
import io.tideline.v1.TransactionSummary;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** A transactional id and its latest transaction, as the coordinator saw them at one moment. */
public final class TransactionDescription {
    /** The state of a transaction. Later releases may add constants. */
    public enum State {
        /** There has been no transaction since a producer took over the id. */
        EMPTY,
        OPEN,
        /** The commit is decided, but not every partition has its marker yet. */
        COMMITTING,
        ABORTING,
        COMMITTED,
        ABORTED,
        /** A state that this version does not know. */
        UNKNOWN
    }

    private final TransactionSummary summary;
    private final List<TopicPartition> partitions;

    TransactionDescription(TransactionSummary summary, List<DescribeTransactionResponse.Partition> partitions) {
        this.summary = summary;
        this.partitions = partitions.stream()
                .map(each -> new TopicPartition(each.getTopic(), each.getPartition()))
                .sorted(Comparator.comparing(TopicPartition::topic).thenComparing(TopicPartition::partition))
                .toList();
    }

    public String transactionalId() {
        return summary.getProducer().getTransactionalId();
    }

    public State state() {
        return switch (summary.getState()) {
            case STATE_EMPTY -> State.EMPTY;
            case STATE_OPEN -> State.OPEN;
            case STATE_COMMITTING -> State.COMMITTING;
            case STATE_ABORTING -> State.ABORTING;
            case STATE_COMMITTED -> State.COMMITTED;
            case STATE_ABORTED -> State.ABORTED;
            default -> State.UNKNOWN;
        };
    }

    public long producerId() {
        return summary.getProducer().getProducerId();
    }

    public int producerEpoch() {
        return summary.getProducer().getProducerEpoch();
    }

    public Duration timeout() {
        return Duration.ofMillis(summary.getTimeoutMs());
    }

    /** When the latest transaction made its first write, by the coordinator's clock. */
    public Optional<Instant> started() {
        return summary.hasStartedMs() ? Optional.of(Instant.ofEpochMilli(summary.getStartedMs())) : Optional.empty();
    }

    /** The partitions of a transaction that is open, committing or aborting, in order. Empty in a listing. */
    public List<TopicPartition> partitions() {
        return partitions;
    }

    @Override
    public String toString() {
        return transactionalId() + " (" + state() + ")";
    }
}
