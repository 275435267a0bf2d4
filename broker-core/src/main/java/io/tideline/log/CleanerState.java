package io.tideline.log;

import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/** What cleaners remember of a log between passes. All but {@link #claimed} belongs to the one that has claimed it. */
final class CleanerState {
    /** A batch whose tombstones, or whose marker, may go at a certain time. */
    record Tombstones(long endOffset, long dueMs) {}

    final AtomicBoolean claimed = new AtomicBoolean();
    final CommitMarkerHorizon commitMarkers = new CommitMarkerHorizon();

    /** Once begun, compaction goes on to here whatever the dirty ratio says, in as many passes as it takes. */
    long goal;

    long restUntilUptimeMs = Long.MIN_VALUE;
    boolean tombstonesAreKnown;
    Optional<Tombstones> firstTombstones = Optional.empty();
}
