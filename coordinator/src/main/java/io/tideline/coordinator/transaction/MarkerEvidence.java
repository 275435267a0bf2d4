package io.tideline.coordinator.transaction;

import static java.util.stream.Collectors.groupingBy;

import io.tideline.coordinator.transaction.OutcomeResolver.Outcome;
import io.tideline.log.format.EndTxnMarker;
import io.tideline.record.BatchView;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The {@link OutcomeEvidence} in an ordinary partition: commit markers of transactions that are open on other partitions. Only
 * a marker that bumps the epoch counts: under KIP-890 an epoch has one transaction, while a producer that keeps its
 * epoch leaves markers that all look alike. An abort marker proves nothing, since it may itself have been a guess.
 */
public final class MarkerEvidence implements OutcomeEvidence {
    private final Map<Long, List<ProducerEpoch>> sought;
    private final Map<Long, Integer> lowestEpochs = new HashMap<>();
    private final Map<Long, Integer> openEpochs = new HashMap<>();
    private final Set<ProducerEpoch> committed = new HashSet<>();

    public MarkerEvidence(List<OpenTransaction> transactions) {
        this.sought =
                transactions.stream().map(OpenTransaction::producer).collect(groupingBy(ProducerEpoch::producerId));
    }

    @Override
    public void observe(BatchView batch) {
        List<ProducerEpoch> epochs = batch.isTransactional() ? sought.get(batch.producerId()) : null;
        if (epochs == null) {
            return;
        }
        int epoch = batch.producerEpoch();
        lowestEpochs.putIfAbsent(batch.producerId(), epoch);
        if (!batch.isControl()) {
            openEpochs.put(batch.producerId(), epoch);
            return;
        }
        Integer open = openEpochs.remove(batch.producerId());
        var ended = new ProducerEpoch(batch.producerId(), epoch - 1);
        if (open != null && open == ended.epoch() && epochs.contains(ended) && EndTxnMarker.isCommit(batch)) {
            committed.add(ended);
        }
    }

    @Override
    public boolean isConclusive() {
        return sought.values().stream()
                .flatMap(List::stream)
                .allMatch(producer ->
                        lowestEpochs.getOrDefault(producer.producerId(), Integer.MAX_VALUE) <= producer.epoch());
    }

    @Override
    public Outcome outcomeOf(OpenTransaction transaction) {
        return committed.contains(transaction.producer()) ? Outcome.COMMITTED : Outcome.UNKNOWN;
    }
}
