package io.tideline.coordinator.group.assign;

import io.tideline.model.TopicId;

/** All that assigning needs to know of a topic. */
public record TopicShape(TopicId id, int partitions) {}
