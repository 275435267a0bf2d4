package io.tideline.log.config;

/** The limits at which a segment rolls. They depend only on the batches, so every replica rolls at the same ones. */
public record RollPolicy(int segmentBytes, long segmentMs, int indexBytes) {}
