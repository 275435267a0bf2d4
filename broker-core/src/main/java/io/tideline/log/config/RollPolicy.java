package io.tideline.log.config;

/** When a segment is full. It looks only at the batches, so every replica rolls at the same ones. */
public record RollPolicy(int segmentBytes, long segmentMs, int indexBytes) {}
