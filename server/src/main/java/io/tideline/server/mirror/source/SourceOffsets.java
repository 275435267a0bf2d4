package io.tideline.server.mirror.source;

/** The bounds of a source's partition. A transaction is open if {@code lastStable} is below {@code highWatermark}. */
public record SourceOffsets(long logStart, long lastStable, long highWatermark) {}
