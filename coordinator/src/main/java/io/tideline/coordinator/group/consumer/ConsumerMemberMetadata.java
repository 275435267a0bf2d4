package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.group.assign.Assignor;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A member's metadata, as its heartbeats have given it.
 *
 * @param instanceId makes it a static member: a process that restarts under this id gets the same partitions
 * @param assignor the server-side assignor that the member prefers, if any
 */
public record ConsumerMemberMetadata(
        @Nullable String instanceId,
        @Nullable String rackId,
        String clientId,
        String host,
        Subscription subscription,
        int rebalanceTimeoutMs,
        @Nullable Assignor assignor) {
    private static final long BYTES_PER_MEMBER = 1024;
    private static final long BYTES_PER_STRING = 48;

    static final ConsumerMemberMetadata BLANK =
            new ConsumerMemberMetadata(null, null, "", "", new Subscription(List.of(), ""), 0, null);

    /** An estimate of the heap that a member with this id and metadata takes. */
    long bytesAs(String member) {
        return BYTES_PER_MEMBER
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
