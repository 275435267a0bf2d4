/**
 * Committed offsets and their records. Start at {@code OffsetStore}. This package knows nothing of members.
 *
 * <p>Of two commits for one partition the later record wins, in whatever order their transactions end. So compaction,
 * which keeps the later record, changes nothing.
 */
@NullMarked
package io.tideline.coordinator.group.offsets;

import org.jspecify.annotations.NullMarked;
