package io.tideline.log.producer;

import io.tideline.log.format.AbortEntry;

/** @param stableOffset no transaction that was still open after the marker begins below it */
public record EndedTransaction(
        long producerId, long firstOffset, long markerOffset, long stableOffset, boolean aborted) {
    public AbortEntry toAbortEntry() {
        return new AbortEntry(producerId, firstOffset, markerOffset, stableOffset);
    }
}
