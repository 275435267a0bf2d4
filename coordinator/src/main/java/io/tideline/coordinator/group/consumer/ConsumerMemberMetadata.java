package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.group.assign.Assignor;
import io.tideline.coordinator.group.classic.ClassicMemberMetadata;
import io.tideline.coordinator.group.classic.ConsumerFormat;
import io.tideline.coordinator.group.classic.JoinGroupProtocol;
import java.util.List;
import java.util.Objects;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A member's metadata, as its heartbeats have given it.
 *
 * @param instanceId makes it a static member: a process that restarts under this id gets the same partitions
 * @param assignor the server-side assignor that the member prefers, if any
 * @param sessionTimeoutMs the one that a gRPC member has asked for, or 0
 * @param classic present if the member uses the classic protocol
 */
public record ConsumerMemberMetadata(
        @Nullable String instanceId,
        @Nullable String rackId,
        String clientId,
        String host,
        Subscription subscription,
        int rebalanceTimeoutMs,
        @Nullable Assignor assignor,
        int sessionTimeoutMs,
        @Nullable ClassicMemberDetails classic) {
    private static final long BYTES_PER_MEMBER = 1024;
    private static final long BYTES_PER_STRING = 48;

    static final ConsumerMemberMetadata BLANK =
            new ConsumerMemberMetadata(null, null, "", "", new Subscription(List.of(), ""), 0, null, 0, null);

    static ConsumerMemberMetadata ofClassic(
            @Nullable String instanceId,
            ClassicMemberMetadata client,
            List<JoinGroupProtocol> protocols,
            ConsumerFormat.Subscribed subscribed) {
        return new ConsumerMemberMetadata(
                instanceId,
                subscribed.rackId(),
                client.clientId(),
                client.host(),
                new Subscription(List.copyOf(new TreeSet<>(subscribed.topics())), ""),
                client.rebalanceTimeoutMs(),
                null,
                0,
                new ClassicMemberDetails(client.sessionTimeoutMs(), protocols));
    }

    public boolean isClassic() {
        return classic != null;
    }

    /** An estimate of the heap that a member with this id and metadata takes. */
    long bytesAs(String member) {
        return BYTES_PER_MEMBER
                + (classic == null ? 0 : classic.sizeInBytes())
                + Stream.concat(
                                Stream.of(member, instanceId, rackId, clientId, host, subscription.pattern()),
                                subscription.topics().stream())
                        .filter(Objects::nonNull)
                        .mapToLong(text -> BYTES_PER_STRING + text.length())
                        .sum();
    }

    boolean isAssignedLike(ConsumerMemberMetadata other) {
        return subscription.equals(other.subscription) && assignor == other.assignor;
    }
}
