package io.tideline.log.segment;

/** Whole batches that lie together in one segment. None of them has an offset below {@code minOffset}. */
public record FileRange(int position, int sizeInBytes, long minOffset, long endOffset) {}
