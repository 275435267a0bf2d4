package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.image.ZnodeValues;
import io.tideline.coordinator.cluster.store.StoreWrite;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A request to alter a topic's settings. It drops the overrides in {@code unset}, then applies {@code set}. */
public record AlterTopic(String name, Map<String, String> set, Set<String> unset) implements TopicRequest {
    /** @throws io.tideline.model.ApiException for an unknown setting or a bad value */
    public AlterTopic {
        set = TopicSettings.check(set, unset).asText();
    }

    @Override
    public List<StoreWrite> next(MetadataImage view, int defaultMinInSync, ReplicaCounts counts) {
        TopicImage topic = view.topic(name);
        TopicSettings.checkLevel(set, view.level());
        Map<String, String> settings = new HashMap<>(topic.settings());
        settings.keySet().removeAll(unset);
        settings.putAll(set);
        if (settings.equals(topic.settings())) {
            return List.of();
        }
        var definition =
                new ZnodeValues.TopicDefinition(topic.id(), topic.partitions().size(), settings, topic.mirror());
        return List.of(new StoreWrite.Update(ZnodePaths.topic(name), ZnodeValues.of(definition), topic.version()));
    }
}
