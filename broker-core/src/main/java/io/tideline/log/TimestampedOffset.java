package io.tideline.log;

public record TimestampedOffset(long offset, long timestampMs, int leaderEpoch) {}
