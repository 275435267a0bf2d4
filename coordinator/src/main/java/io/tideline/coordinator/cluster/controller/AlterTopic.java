package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.store.Write;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Paths;
import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.coordinator.cluster.view.Values;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A request to alter a topic's settings. It drops the overrides in {@code unset}, then applies {@code set}. */
public record AlterTopic(String name, Map<String, String> set, Set<String> unset) implements AdminRequest {
    /** @throws io.tideline.model.Failure for an unknown setting or a bad value */
    public AlterTopic {
        set = TopicSettings.check(set, unset).asText();
    }

    @Override
    public List<Write> next(ClusterView view, int defaultMinInSync) {
        Topic topic = view.topic(name);
        TopicSettings.checkLevel(set, view.level());
        Map<String, String> settings = new HashMap<>(topic.settings());
        settings.keySet().removeAll(unset);
        settings.putAll(set);
        if (settings.equals(topic.settings())) {
            return List.of();
        }
        var definition =
                new Values.TopicDefinition(topic.id(), topic.partitions().size(), settings);
        return List.of(new Write.Update(Paths.topic(name), Values.of(definition), topic.version()));
    }
}
