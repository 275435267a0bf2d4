package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.store.Write;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Paths;
import io.tideline.coordinator.cluster.view.Tombstone;
import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.coordinator.cluster.view.Values;
import io.tideline.model.TopicId;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A request to delete the topic that has this name when the controller first sees it, and never a later namesake. */
public final class DeleteTopic implements AdminRequest {
    private final String name;
    private @Nullable TopicId topicId;

    public DeleteTopic(String name) {
        this.name = name;
    }

    /** Deletes only this topic. If it is gone already, there is nothing to do. */
    public DeleteTopic(Topic topic) {
        this.name = topic.name();
        this.topicId = topic.id();
    }

    @Override
    public List<Write> next(ClusterView view, int defaultMinInSync) {
        if (topicId == null) {
            topicId = view.topic(name).id();
        }
        Topic topic = view.topics().get(name);
        if (topic == null || !topic.id().equals(topicId)) {
            return List.of();
        }
        // The partitions' znodes are left without a topic, and the controller deletes them later.
        List<Write> writes = new ArrayList<>(List.of(new Write.Delete(Paths.topic(name), topic.version())));
        topic.partitions().stream()
                .flatMap(partition -> Stream.concat(partition.replicas().stream(), partition.released().stream()))
                .distinct()
                .map(broker -> Paths.tombstone(new Tombstone(topic.id(), broker)))
                .forEach(path -> writes.add(Write.Create.persistent(path, Values.marker())));
        return writes;
    }
}
