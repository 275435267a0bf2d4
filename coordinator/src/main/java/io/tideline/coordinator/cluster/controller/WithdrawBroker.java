package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.store.Write;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Paths;
import io.tideline.coordinator.cluster.view.Values;
import io.tideline.coordinator.cluster.view.Versioned;
import io.tideline.coordinator.cluster.view.Withdrawal;
import io.tideline.model.Failure;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Optional;

/**
 * A request to drain or decommission a broker.
 *
 * @param withdrawal empty to put the broker back in service
 */
public record WithdrawBroker(int broker, Optional<Withdrawal> withdrawal) implements AdminRequest {
    @Override
    public List<Write> next(ClusterView view, int defaultMinInSync) {
        if (view.member(broker).isEmpty()) {
            throw new Failure(
                    ErrorCode.INVALID_REQUEST,
                    "Broker %d has never joined this cluster. Its brokers are %s."
                            .formatted(broker, view.members().keySet()));
        }
        if (view.withdrawal(broker).equals(withdrawal)) {
            return List.of();
        }
        String path = Paths.withdrawal(broker);
        Versioned<Withdrawal> stored = view.withdrawals().get(broker);
        if (stored == null) {
            return List.of(Write.Create.persistent(path, Values.of(withdrawal.orElseThrow())));
        }
        return List.of(
                withdrawal.isPresent()
                        ? new Write.Update(path, Values.of(withdrawal.get()), stored.version())
                        : new Write.Delete(path, stored.version()));
    }
}
