package io.tideline.log.read;

/** A record's offset, timestamp and leader epoch, as ListOffsets returns them. */
public record TimestampedOffset(long offset, long timestampMs, int leaderEpoch) {}
