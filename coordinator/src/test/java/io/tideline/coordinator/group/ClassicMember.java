package io.tideline.coordinator.group;

import io.tideline.coordinator.group.classic.ClassicMemberMetadata;
import io.tideline.coordinator.group.classic.ClassicProtocol;
import io.tideline.coordinator.group.classic.JoinGroup;
import io.tideline.coordinator.group.classic.JoinGroupProtocol;
import io.tideline.coordinator.group.classic.JoinGroupResult;
import io.tideline.coordinator.group.classic.SyncGroup;
import io.tideline.coordinator.runtime.FieldWriter;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A client of the classic protocol, which does only what a test tells it to. */
final class ClassicMember {
    static final String GROUP = "billing";
    static final int SESSION_MS = 10_000;
    static final int REBALANCE_MS = 30_000;

    private final GroupShardRig rig;
    private final String instanceId;
    private String id = "";
    private boolean wasInvited;

    String topic = "orders";
    String protocolType = "consumer";
    List<String> assignors = List.of("range");
    /** The answers to its last requests, null while it waits. */
    JoinGroupResult.Admitted admitted;

    ByteBuffer assignment;
    ApiException refusal;

    ClassicMember(GroupShardRig rig, String instanceId) {
        this.rig = rig;
        this.instanceId = instanceId;
    }

    MemberIdentity caller() {
        return new MemberIdentity(
                id, instanceId, admitted == null ? -1 : admitted.generation().number());
    }

    ClassicMember join() {
        ask();
        if (wasInvited) {
            ask();
        }
        return this;
    }

    /** One request, which for a newcomer only fetches its id. */
    ClassicMember ask() {
        admitted = null;
        refusal = null;
        wasInvited = false;
        ByteBuffer subscription = ByteBuffer.wrap(
                FieldWriter.plain(0).array(List.of(topic), FieldWriter::string).toBytes());
        var join = new JoinGroup(
                caller(),
                new ClassicMemberMetadata("client", "/host", SESSION_MS, REBALANCE_MS),
                protocolType,
                assignors.stream()
                        .map(name -> new JoinGroupProtocol(name, subscription))
                        .toList(),
                new JoinGroup.Abilities(true, true));
        ClassicProtocol.join(rig.table, GROUP, join, Reply.of(this::onJoined, failure -> refusal = failure));
        return this;
    }

    /** A leader assigns each member its own id. */
    ClassicMember sync() {
        assignment = null;
        Map<String, ByteBuffer> assignments = new HashMap<>();
        admitted.members().forEach(member -> assignments.put(member.id(), bytesOf(member.id())));
        ClassicProtocol.sync(
                rig.table,
                GROUP,
                new SyncGroup(caller(), null, null, assignments),
                Reply.of(result -> assignment = result.assignment(), failure -> refusal = failure));
        return this;
    }

    boolean hasOwnAssignment() {
        return bytesOf(id).equals(assignment);
    }

    void heartbeat() {
        ClassicProtocol.heartbeat(rig.table, GROUP, caller());
    }

    /** Lets time pass, with a heartbeat each second, whatever the answer. */
    void stayFor(long ms) {
        for (long passed = 0; passed < ms; passed += 1_000) {
            rig.runFor(1_000);
            try {
                heartbeat();
            } catch (ApiException answer) {
                refusal = answer;
            }
        }
    }

    void leave() {
        ClassicProtocol.leave(rig.table, GROUP, List.of(caller())).get(0).ifPresent(failure -> {
            throw failure;
        });
    }

    private void onJoined(JoinGroupResult joined) {
        if (joined instanceof JoinGroupResult.MemberIdRequired invited) {
            id = invited.memberId();
            wasInvited = true;
        } else {
            admitted = (JoinGroupResult.Admitted) joined;
            id = admitted.memberId();
        }
    }

    private static ByteBuffer bytesOf(String text) {
        return ByteBuffer.wrap(text.getBytes(StandardCharsets.UTF_8));
    }
}
