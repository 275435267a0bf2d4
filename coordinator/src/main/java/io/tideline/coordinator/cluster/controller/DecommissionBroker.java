package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.DecommissionState;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.Versioned;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.image.ZnodeValues;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Optional;

/**
 * A request to drain or decommission a broker.
 *
 * @param decommission empty to put the broker back in service
 */
public record DecommissionBroker(int broker, Optional<DecommissionState> decommission) implements AdminRequest {
    @Override
    public List<StoreWrite> next(MetadataImage view, int defaultMinInSync) {
        if (view.member(broker).isEmpty()) {
            throw new ApiException(
                    ErrorCode.INVALID_REQUEST,
                    "Broker %d has never joined this cluster. Its brokers are %s."
                            .formatted(broker, view.members().keySet()));
        }
        if (view.decommission(broker).equals(decommission)) {
            return List.of();
        }
        String path = ZnodePaths.decommission(broker);
        Versioned<DecommissionState> stored = view.withdrawals().get(broker);
        if (stored == null) {
            return List.of(StoreWrite.Create.persistent(path, ZnodeValues.of(decommission.orElseThrow())));
        }
        return List.of(
                decommission.isPresent()
                        ? new StoreWrite.Update(path, ZnodeValues.of(decommission.get()), stored.version())
                        : new StoreWrite.Delete(path, stored.version()));
    }
}
