package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.group.assign.TopicIdPartition;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * The assignment that each member has acknowledged, by reporting it as owned. Having sent one proves nothing: the
 * response may have gone to an attempt that the member gave up on. This state is not stored.
 */
final class AcknowledgedAssignments {
    private final Map<String, Set<TopicIdPartition>> known = new HashMap<>();

    /**
     * @param current the member's current assignment, once this heartbeat has been acted on
     */
    void onHeartbeat(ConsumerGroupHeartbeat request, CurrentAssignment current) {
        Set<TopicIdPartition> assigned = current.assigned().keySet();
        if (assigned.equals(request.owned())) {
            known.put(request.memberId(), assigned);
        } else if (request.owned() != null || !assigned.equals(known.get(request.memberId()))) {
            forget(request.memberId());
        }
    }

    /** Whether the member had acknowledged its assignment as of its last heartbeat. */
    boolean knowsItsAssignment(String member) {
        return known.containsKey(member);
    }

    void forget(String member) {
        known.remove(member);
    }
}
