package io.tideline.client;

import io.tideline.v1.GetMetadataResponse;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;

/** The cluster, as one of its brokers sees it. */
public final class ClusterDescription {
    private final GetMetadataResponse metadata;

    ClusterDescription(GetMetadataResponse metadata) {
        this.metadata = metadata;
    }

    public String id() {
        return metadata.getClusterId();
    }

    /** The controller's broker id. Empty while there is none. */
    public OptionalInt controller() {
        return metadata.hasControllerId() ? OptionalInt.of(metadata.getControllerId()) : OptionalInt.empty();
    }

    /** The live brokers, in id order. */
    public List<BrokerDescription> brokers() {
        return metadata.getBrokersList().stream()
                .map(BrokerDescription::new)
                .sorted(Comparator.comparingInt(BrokerDescription::id))
                .toList();
    }

    @Override
    public String toString() {
        return id() + brokers();
    }
}
