package io.tideline.client.internal.group;

import io.tideline.model.PartitionName;
import io.tideline.v1.Membership;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;

/** The group member, if any, on whose behalf offsets are committed. Any thread may use it. */
public interface CommitIdentity {

    /** A client that is not a member of the group, such as a consumer with manually assigned partitions. */
    record Outsider(Map<String, String> topicIds) implements CommitIdentity {
        @Override
        public Optional<Membership> membershipFor(Collection<PartitionName> partitions) {
            return Optional.empty();
        }
    }

    /** The known topic ids, by name. They keep an offset in a deleted topic from being stored for a recreated one. */
    default Map<String, String> topicIds() {
        return Map.of();
    }

    /**
     * The member to name in a commit that is sent now. Ask again for each attempt, because heartbeats change its epoch.
     *
     * @throws ApiException if these partitions are no longer the member's
     */
    Optional<Membership> membershipFor(Collection<PartitionName> partitions);
}
