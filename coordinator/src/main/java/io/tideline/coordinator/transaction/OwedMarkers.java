package io.tideline.coordinator.transaction;

import io.tideline.internal.FindOwedRequest;
import io.tideline.internal.FindOwedResponse;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A coordinator's answer to {@link HangingTransactionAborter}: which open transactions it will still write a marker for. */
final class OwedMarkers {
    private OwedMarkers() {}

    static FindOwedResponse among(List<FindOwedRequest.Marker> markers, List<TransactionMetadata> transactions) {
        Map<Long, TransactionMetadata> byProducer = new HashMap<>();
        transactions.forEach(latest -> byProducer.put(latest.epochs().stored().producerId(), latest));
        var response = FindOwedResponse.newBuilder();
        for (int position = 0; position < markers.size(); position++) {
            OpenTransaction open = OpenTransaction.of(markers.get(position));
            TransactionMetadata latest = byProducer.get(open.producer().producerId());
            if (latest == null) {
                continue;
            }
            int storedEpoch = latest.epochs().stored().epoch();
            if (markers.get(position).hasProducerEpoch() ? owes(latest, open) : latest.includes(open.partition())) {
                response.addOwed(position);
            } else if (storedEpoch == open.producer().epoch()) {
                response.addCurrent(position);
            } else if (storedEpoch > open.producer().epoch()) {
                response.addPassed(position);
            }
        }
        return response.build();
    }

    /**
     * Whether the coordinator will write a marker for {@code open}. Under KIP-890 an epoch has one transaction. If that
     * is undecided and lacks the partition, the log lost the record that added it, and the partition must still wait
     * for the decision.
     */
    private static boolean owes(TransactionMetadata latest, OpenTransaction open) {
        return latest.writer().equals(open.producer())
                && (latest.includes(open.partition())
                        || (latest.state() == TransactionState.OPEN && latest.protocol() == TransactionVersion.V2));
    }
}
