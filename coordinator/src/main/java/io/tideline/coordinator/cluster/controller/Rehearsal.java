package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.store.Write;
import io.tideline.coordinator.cluster.view.ClusterView;
import java.util.List;

/** A {@code validateOnly} request: it fails as the wrapped request would, and otherwise changes nothing. */
public record Rehearsal(AdminRequest request) implements AdminRequest {
    @Override
    public List<Write> next(ClusterView view, int defaultMinInSync) {
        request.next(view, defaultMinInSync);
        return List.of();
    }
}
