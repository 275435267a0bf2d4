package io.tideline.coordinator.group;

import io.tideline.coordinator.group.classic.Classic;
import io.tideline.coordinator.group.classic.Join;
import io.tideline.coordinator.group.classic.Joined;
import io.tideline.coordinator.group.classic.Offer;
import io.tideline.coordinator.group.classic.Profile;
import io.tideline.coordinator.group.classic.Sync;
import io.tideline.coordinator.shard.FieldWriter;
import io.tideline.model.Failure;
import io.tideline.replication.loop.Reply;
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

    private final TableRig rig;
    private final String instanceId;
    private String id = "";
    private boolean wasInvited;

    String topic = "orders";
    String protocolType = "consumer";
    List<String> assignors = List.of("range");
    /** The answers to its last requests, null while it waits. */
    Joined.Admitted admitted;

    ByteBuffer assignment;
    Failure refusal;

    ClassicMember(TableRig rig, String instanceId) {
        this.rig = rig;
        this.instanceId = instanceId;
    }

    Caller caller() {
        return new Caller(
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
        var join = new Join(
                caller(),
                new Profile("client", "/host", SESSION_MS, REBALANCE_MS),
                protocolType,
                assignors.stream().map(name -> new Offer(name, subscription)).toList(),
                new Join.Abilities(true, true));
        Classic.join(rig.table, GROUP, join, Reply.of(this::onJoined, failure -> refusal = failure));
        return this;
    }

    /** A leader assigns each member its own id. */
    ClassicMember sync() {
        assignment = null;
        Map<String, ByteBuffer> assignments = new HashMap<>();
        admitted.members().forEach(member -> assignments.put(member.id(), bytesOf(member.id())));
        Classic.sync(
                rig.table,
                GROUP,
                new Sync(caller(), null, null, assignments),
                Reply.of(result -> assignment = result.assignment(), failure -> refusal = failure));
        return this;
    }

    boolean hasOwnAssignment() {
        return bytesOf(id).equals(assignment);
    }

    void heartbeat() {
        Classic.heartbeat(rig.table, GROUP, caller());
    }

    /** Lets time pass, with a heartbeat each second, whatever the answer. */
    void stayFor(long ms) {
        for (long passed = 0; passed < ms; passed += 1_000) {
            rig.pass(1_000);
            try {
                heartbeat();
            } catch (Failure answer) {
                refusal = answer;
            }
        }
    }

    void leave() {
        Classic.leave(rig.table, GROUP, List.of(caller())).get(0).ifPresent(failure -> {
            throw failure;
        });
    }

    private void onJoined(Joined joined) {
        if (joined instanceof Joined.Invited invited) {
            id = invited.memberId();
            wasInvited = true;
        } else {
            admitted = (Joined.Admitted) joined;
            id = admitted.memberId();
        }
    }

    private static ByteBuffer bytesOf(String text) {
        return ByteBuffer.wrap(text.getBytes(StandardCharsets.UTF_8));
    }
}
