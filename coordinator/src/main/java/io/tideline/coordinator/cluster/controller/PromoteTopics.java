package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.MirrorDefinition;
import io.tideline.coordinator.cluster.image.MirrorValues;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.image.ZnodeValues;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.coordinator.cluster.store.WriteBatches;
import io.tideline.model.ApiException;
import io.tideline.replication.state.TopicMirror;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.List;

/**
 * A request to mark a mirror's topics as promoted, in one ZooKeeper transaction. Their leaders do the rest.
 *
 * @param checked the topics as they were when the caller compared them with the source
 * @param whole whether the mirror itself is promoted too, so that {@code checked} must have all its topics
 */
public record PromoteTopics(String mirror, List<TopicImage> checked, boolean whole) implements AdminRequest {
    @Override
    public List<StoreWrite> next(MetadataImage view, int defaultMinInSync) {
        List<StoreWrite> writes = new ArrayList<>();
        for (TopicImage was : checked) {
            TopicImage topic = view.topic(was.name());
            if (!topic.id().equals(was.id())
                    || (topic.isCopying()
                            && topic.partitions().size() != was.partitions().size())) {
                throw changed();
            }
            if (topic.isCopying()) {
                var promoted = new ZnodeValues.TopicDefinition(
                        topic.id(),
                        topic.partitions().size(),
                        topic.settings(),
                        topic.mirror().map(TopicMirror::asPromoted));
                writes.add(new StoreWrite.Update(
                        ZnodePaths.topic(topic.name()), ZnodeValues.of(promoted), topic.version()));
            }
        }
        if (whole
                && view.topicsOf(mirror).stream().filter(TopicImage::isCopying).count() > writes.size()) {
            throw changed();
        }
        MirrorDefinition definition = view.mirrors().get(mirror);
        if (whole && definition != null && !definition.promoted()) {
            writes.add(new StoreWrite.Update(
                    ZnodePaths.mirror(mirror), MirrorValues.of(definition.asPromoted()), StoreWrite.ANY_VERSION));
        }
        if (writes.size() > 1 && !WriteBatches.fitOneTransaction(writes)) {
            throw new ApiException(
                    ErrorCode.INVALID_REQUEST,
                    "%d topics are too many to promote at once. Nothing was changed. Choose fewer with --topics."
                            .formatted(checked.size()));
        }
        return writes;
    }

    private ApiException changed() {
        return new ApiException(
                ErrorCode.UNAVAILABLE,
                "The topics of mirror '%s' changed during the promotion. Nothing was promoted. Retry."
                        .formatted(mirror));
    }
}
