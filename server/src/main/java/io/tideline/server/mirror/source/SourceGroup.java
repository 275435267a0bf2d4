package io.tideline.server.mirror.source;

import java.util.Set;

/**
 * A group at a source.
 *
 * @param topics those that its members subscribe to or are assigned. Empty if the source does not tell
 */
public record SourceGroup(String id, Kind kind, boolean hasMembers, Set<String> topics) {
    public enum Kind {
        /** A group of any protocol that may have committed offsets. */
        COMMITS_OFFSETS,
        /** A share group (KIP-932), whose progress cannot be copied. */
        SHARE
    }
}
