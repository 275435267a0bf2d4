package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.store.StoreWrite;
import java.util.List;

/** A request to forget a mirror's definition. Its topics stay as they are, so those not promoted stay read-only. */
public final class DeleteMirror implements AdminRequest {
    private final String name;
    private boolean found;

    public DeleteMirror(String name) {
        this.name = name;
    }

    @Override
    public List<StoreWrite> next(MetadataImage view, int defaultMinInSync) {
        if (found && !view.mirrors().containsKey(name)) {
            return List.of();
        }
        StoreWrite delete =
                new StoreWrite.Delete(ZnodePaths.mirror(view.mirror(name).name()), StoreWrite.ANY_VERSION);
        found = true;
        return view.mirrors().size() > 1
                ? List.of(delete)
                : List.of(delete, new StoreWrite.Delete(ZnodePaths.MIRRORS, StoreWrite.ANY_VERSION));
    }
}
