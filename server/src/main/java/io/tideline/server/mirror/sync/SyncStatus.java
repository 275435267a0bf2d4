package io.tideline.server.mirror.sync;

import io.tideline.v1.MirrorGroup;
import java.util.List;

/**
 * What the controller last found at a mirror's source.
 *
 * @param groups those that have offsets in the mirror's topics
 * @param problems a sentence for each thing that is not being copied
 * @param complete whether a round has copied every topic that it found
 */
public record SyncStatus(List<MirrorGroup> groups, List<String> problems, boolean complete) {
    static final SyncStatus NONE = new SyncStatus(List.of(), List.of(), false);
}
