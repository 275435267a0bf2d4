package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.MirrorDefinition;
import io.tideline.coordinator.cluster.image.MirrorValues;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.image.ZnodeValues;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.coordinator.cluster.store.WriteBatches;
import io.tideline.model.ApiException;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.regex.Pattern;

/** A request to store a mirror's definition. It succeeds if the same one is stored already. */
public record CreateMirror(MirrorDefinition mirror) implements AdminRequest {
    /** Each mirror takes a thread, connections and buffers on every broker. */
    private static final int MAX_MIRRORS = 16;

    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,63}");

    /** @throws ApiException for a name or a throttle that no cluster would take */
    public CreateMirror {
        checkName(mirror.name());
        require(mirror.bytesPerSecond().orElse(1) > 0, "A mirror's throttle must be above 0.");
    }

    /** @throws ApiException unless a mirror can have this name */
    public static void checkName(String name) {
        require(
                NAME.matcher(name).matches(),
                "A mirror's name has up to 64 letters, digits, '.', '_' and '-', and begins with a letter or digit.");
    }

    @Override
    public List<StoreWrite> next(MetadataImage view, int defaultMinInSync) {
        MirrorDefinition stored = view.mirrors().get(mirror.name());
        if (stored != null) {
            require(
                    stored.equals(mirror),
                    "Mirror '%s' exists already. To change it, delete it and create it again: its topics go on from where they are."
                            .formatted(mirror.name()));
            return List.of();
        }
        require(view.level().isAtLeast(FeatureLevel.V2), "Mirrors need feature level 2. Upgrade every broker first.");
        require(!mirror.sourceClusterId().equals(view.clusterId()), "The source is this cluster itself.");
        require(
                view.mirrors().size() < MAX_MIRRORS,
                "There are " + MAX_MIRRORS + " mirrors already. Delete one first.");
        StoreWrite create = StoreWrite.Create.persistent(ZnodePaths.mirror(mirror.name()), MirrorValues.of(mirror));
        List<StoreWrite> writes = view.mirrors().isEmpty()
                ? List.of(StoreWrite.Create.persistent(ZnodePaths.MIRRORS, ZnodeValues.marker()), create)
                : List.of(create);
        require(WriteBatches.fitOneTransaction(writes), "The source's settings are too large to store.");
        return writes;
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new ApiException(ErrorCode.INVALID_REQUEST, otherwise);
        }
    }
}
