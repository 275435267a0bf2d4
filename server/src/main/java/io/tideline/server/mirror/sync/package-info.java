/**
 * The copying of everything but records, which the controller does: topics, their settings, ACLs and group offsets. Start
 * at {@link io.tideline.server.mirror.sync.MirrorSynchronizer}, and then read {@code SyncRounds}.
 */
@NullMarked
package io.tideline.server.mirror.sync;

import org.jspecify.annotations.NullMarked;
