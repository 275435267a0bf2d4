package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.MetadataImage;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/** The rack of each broker. A broker that names no rack, or is down, counts as being alone in its rack. */
record Racks(Map<Integer, String> byBroker) {
    static final Racks NONE = new Racks(Map.of());

    static Racks in(MetadataImage view) {
        Map<Integer, String> byBroker = new HashMap<>();
        view.registrations().forEach((id, stored) -> stored.value().rack().ifPresent(rack -> byBroker.put(id, rack)));
        return new Racks(byBroker);
    }

    /** How many of the other replicas would go down with this broker's rack. */
    int neighbours(int broker, Collection<Integer> replicas) {
        String rack = byBroker.get(broker);
        return rack == null
                ? 0
                : (int) replicas.stream()
                        .filter(other -> other != broker && rack.equals(byBroker.get(other)))
                        .count();
    }
}
