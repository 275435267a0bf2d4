package io.tideline.log.read;

public record TimestampedOffset(long offset, long timestampMs, int leaderEpoch) {}
