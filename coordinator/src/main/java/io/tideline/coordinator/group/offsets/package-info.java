/**
 * How far each group has read, and the records that say so. Start at {@code OffsetStore}. Knows nothing of members.
 *
 * <p>Of two commits for one partition the later record wins, in whatever order their transactions end. So compaction,
 * which keeps the later record, changes nothing.
 */
@NullMarked
package io.tideline.coordinator.group.offsets;

import org.jspecify.annotations.NullMarked;
