package io.tideline.log.state;

/** The end of a leader epoch, as OffsetForLeaderEpoch returns it: {@code endOffset} is one past its last record. */
public record EpochOffset(int epoch, long endOffset) {}
