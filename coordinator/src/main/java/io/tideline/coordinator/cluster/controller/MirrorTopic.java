package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.model.ApiException;
import io.tideline.replication.state.TopicMirror;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Optional;

/** A mirror's request to create the copy of a source's topic, or to grow the copy to that topic's partition count. */
public final class MirrorTopic implements TopicRequest {
    private final CreateTopic create;
    private final TopicMirror link;
    private final AddPartitions grow;

    public MirrorTopic(CreateTopic create, TopicMirror link) {
        this.create = create;
        this.link = link;
        this.grow = new AddPartitions(create.name(), create.partitions(), List.of(), create.limit());
    }

    @Override
    public String name() {
        return create.name();
    }

    @Override
    public int cost() {
        return create.cost();
    }

    @Override
    public List<StoreWrite> next(MetadataImage view, int defaultMinInSync, ReplicaCounts counts) {
        if (view.mirror(link.name()).promoted()) {
            throw new ApiException(
                    ErrorCode.INVALID_REQUEST,
                    "Mirror '%s' has been promoted, and copies no more.".formatted(link.name()));
        }
        TopicImage topic = view.topics().get(name());
        if (topic == null) {
            return create.next(view, defaultMinInSync, counts, Optional.of(link));
        }
        if (!topic.mirror().equals(Optional.of(link))) {
            throw new ApiException(
                    ErrorCode.TOPIC_ALREADY_EXISTS,
                    "Topic '%s' exists here, and is no copy of the source's topic of that name.".formatted(name()));
        }
        return topic.partitions().size() >= create.partitions()
                ? List.of()
                : grow.next(topic, view, defaultMinInSync, counts);
    }
}
