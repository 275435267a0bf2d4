package io.tideline.chaos.workload.bank;

import io.tideline.chaos.history.Check;
import io.tideline.chaos.history.Verdict;
import io.tideline.chaos.workload.HistoryFile;
import io.tideline.chaos.workload.Workload;
import io.tideline.client.TidelineException;
import io.tideline.client.TidelineException.Code;
import io.tideline.client.TopicPartition;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** The state that the clients of a {@link BankWorkload} share. */
record Bank(Workload.Site site, KnownOutcomes outcomes, HistoryFile events) {
    static final String ORDERS = "bank-orders";
    static final String POSTINGS = "bank-postings";
    static final String GROUP = "bank";
    static final int PARTITIONS = 3;
    static final Duration POLL = Duration.ofMillis(100);

    /** Shorter than some faults, so that transactions also time out by themselves. */
    static final Duration TRANSACTION_TIMEOUT = Duration.ofSeconds(4);

    static final Check ZOMBIE = new Check("zombie-commit", "A producer that was replaced commits nothing");
    static final Check ODD_ERROR = new Check("odd-error", "Transactions fail only in ways that a fault explains");

    private static final Set<Code> EXPLAINED = EnumSet.of(
            Code.TIMED_OUT, Code.UNAVAILABLE, Code.TRANSACTION_ABORTED, Code.PRODUCER_FENCED, Code.PARTITIONS_LOST);

    static List<TopicPartition> partitionsOf(String topic) {
        return IntStream.range(0, PARTITIONS)
                .mapToObj(index -> new TopicPartition(topic, index))
                .toList();
    }

    Verdict verdict() {
        return site.history().verdict();
    }

    void note(String who, int transaction, Object event) {
        events.append(site.history().nowMs(), who, transaction, event);
    }

    void onError(String who, int transaction, TidelineException error) {
        note(who, transaction, error.code());
        if (!EXPLAINED.contains(error.code())) {
            verdict().violated(ODD_ERROR, "%s got %s: %s".formatted(who, error.code(), error.getMessage()));
        }
    }

    /** @param fenced whether a successor had taken over the id before the commit was asked for */
    void onCommitted(String who, int transaction, boolean fenced) {
        outcomes.onCommitted(transaction);
        note(who, transaction, "COMMITTED");
        if (fenced) {
            verdict()
                    .violated(ZOMBIE, "%s committed transaction %d after it was replaced.".formatted(who, transaction));
        }
    }
}
