package io.tideline.log.producer;

import io.tideline.log.format.AbortEntry;

/** A transaction whose marker is in the log. No transaction still open then begins below {@code stableOffset}. */
public record EndedTransaction(
        long producerId, long firstOffset, long markerOffset, long stableOffset, boolean aborted) {
    public AbortEntry toAbortEntry() {
        return new AbortEntry(producerId, firstOffset, markerOffset, stableOffset);
    }
}
