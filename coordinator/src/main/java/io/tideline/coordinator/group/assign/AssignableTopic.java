package io.tideline.coordinator.group.assign;

import io.tideline.model.TopicId;

/** The id and partition count of a topic, which is all that an assignor needs. */
public record AssignableTopic(TopicId id, int partitions) {}
