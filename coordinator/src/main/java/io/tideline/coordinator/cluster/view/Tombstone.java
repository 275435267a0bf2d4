package io.tideline.coordinator.cluster.view;

import io.tideline.model.TopicId;

/** Tells one broker, whenever it is next up, that a topic was deleted. The broker removes it when the logs are gone. */
public record Tombstone(TopicId topic, int broker) {}
