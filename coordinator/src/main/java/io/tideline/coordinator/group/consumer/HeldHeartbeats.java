package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.group.GroupContext;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The long-polling heartbeats that wait for an assignment to change. A member has at most one, and each ends by its own
 * timer, so a caller that has gone leaves nothing behind.
 */
final class HeldHeartbeats {
    private record Held(Reply<ConsumerGroupHeartbeat.Answer> reply, Loop.Timer timer) {}

    private final GroupContext context;
    private final ConsumerGroupState state;
    private final Map<String, Held> byMember = new LinkedHashMap<>();

    HeldHeartbeats(GroupContext context, ConsumerGroupState state) {
        this.context = context;
        this.state = state;
    }

    /** Holds a heartbeat's response. The member must have no other held. */
    void hold(String member, long forMs, Reply<ConsumerGroupHeartbeat.Answer> reply) {
        byMember.put(member, new Held(reply, context.schedule(forMs, () -> release(member))));
    }

    boolean isEmpty() {
        return byMember.isEmpty();
    }

    List<String> members() {
        return List.copyOf(byMember.keySet());
    }

    /** Answers the member's held heartbeat, if any, with its current assignment. */
    void release(String member) {
        Held held = byMember.remove(member);
        if (held != null) {
            held.timer().cancel();
            CurrentAssignment current = state.currentAssignmentOf(member);
            held.reply()
                    .ok(new ConsumerGroupHeartbeat.Answer(
                            current.epoch(), current.assigned().keySet(), true));
        }
    }

    void fail(String member, ApiException failure) {
        Held held = byMember.remove(member);
        if (held != null) {
            held.timer().cancel();
            held.reply().fail(failure);
        }
    }

    void failAll(ApiException failure) {
        members().forEach(member -> fail(member, failure));
    }
}
