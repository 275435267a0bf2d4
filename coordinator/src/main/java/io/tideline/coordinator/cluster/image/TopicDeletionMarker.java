package io.tideline.coordinator.cluster.image;

import io.tideline.model.TopicId;

/**
 * The marker that tells one broker, whenever it is up, to delete a topic's logs. The broker then removes the marker.
 */
public record TopicDeletionMarker(TopicId topic, int broker) {}
