package io.tideline.server.mirror.source;

/** A group at a source. */
public record SourceGroup(String id, Kind kind, boolean hasMembers) {
    public enum Kind {
        /** A group of the classic or the consumer protocol, or one that only stores offsets. */
        CONSUMER,
        /** A group of the streams protocol (KIP-1071), whose offsets are a consumer group's. */
        STREAMS,
        /** A share group (KIP-932), whose progress cannot be copied. */
        SHARE
    }
}
