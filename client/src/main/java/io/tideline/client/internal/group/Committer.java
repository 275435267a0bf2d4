package io.tideline.client.internal.group;

import io.tideline.model.PartitionName;
import io.tideline.v1.Membership;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;

/** In whose name offsets are committed. Any thread may use it. */
public interface Committer {

    /** One that is no member, such as a consumer that chose its own partitions. */
    record Outsider(Map<String, String> topicIds) implements Committer {
        @Override
        public Optional<Membership> membershipFor(Collection<PartitionName> partitions) {
            return Optional.empty();
        }
    }

    /** By name, where known. They keep a position in a deleted topic from being stored for a new one of its name. */
    default Map<String, String> topicIds() {
        return Map.of();
    }

    /**
     * The member to name in a commit that is sent now. Ask again for each attempt: its epoch moves on by itself.
     *
     * @throws Failure if these partitions are no longer the member's
     */
    Optional<Membership> membershipFor(Collection<PartitionName> partitions);
}
