package io.tideline.log.state;

/** Where a leader epoch ends: {@code endOffset} is one past its last record. */
public record EpochOffset(int epoch, long endOffset) {}
