package io.tideline.coordinator.cluster.image;

/** A stored value, with the version that a write must name to replace it. */
public record Versioned<T>(T value, int version) {}
