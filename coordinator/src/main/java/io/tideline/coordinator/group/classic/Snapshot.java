package io.tideline.coordinator.group.classic;

import io.tideline.coordinator.shard.Change;
import io.tideline.coordinator.shard.FieldReader;
import io.tideline.coordinator.shard.FieldWriter;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;

/** A generation with its members, and the record that stores it (Kafka's {@code GroupMetadataValue}). */
public record Snapshot(Generation generation, List<MemberState> members) {
    static final int KEY_TYPE = 2;

    private static final int FIRST_WITH_REBALANCE_TIMEOUT = 1;
    private static final int FIRST_WITH_TIME = 2;
    private static final int FIRST_WITH_INSTANCE_ID = 3;
    private static final int WRITTEN = 3;
    private static final int FIRST_FLEXIBLE = 4;

    static byte[] key(String group) {
        return FieldWriter.plain(KEY_TYPE).string(group).toBytes();
    }

    static Snapshot read(ByteBuffer bytes) {
        FieldReader value = FieldReader.value(bytes, FIRST_FLEXIBLE, FIRST_FLEXIBLE);
        String protocolType = value.string();
        var generation = new Generation(value.int32(), protocolType, value.nullableString(), value.nullableString());
        if (value.version() >= FIRST_WITH_TIME) {
            value.int64();
        }
        return new Snapshot(generation, value.array(Snapshot::readMember));
    }

    Change toChange(String group, long nowMs) {
        FieldWriter value = FieldWriter.plain(WRITTEN)
                .string(generation.protocolType())
                .int32(generation.number())
                .string(generation.protocol())
                .string(generation.leader())
                .int64(nowMs)
                .array(members, Snapshot::writeMember);
        return new Change(key(group), value.toBytes());
    }

    /** A copy in which a restarted static member has its new member id. */
    Snapshot withReplacement(MemberState old, String id, Profile profile) {
        var replacement = new MemberState(id, old.instanceId(), profile, old.metadata(), old.assignment());
        return new Snapshot(
                Objects.equals(generation.leader(), old.id()) ? generation.ledBy(id) : generation,
                members.stream()
                        .map(member -> member.id().equals(old.id()) ? replacement : member)
                        .toList());
    }

    private static MemberState readMember(FieldReader in) {
        String id = in.string();
        String instanceId = in.version() >= FIRST_WITH_INSTANCE_ID ? in.nullableString() : null;
        String clientId = in.string();
        String host = in.string();
        int rebalanceTimeoutMs = in.int32();
        int sessionTimeoutMs = in.version() >= FIRST_WITH_REBALANCE_TIMEOUT ? in.int32() : rebalanceTimeoutMs;
        var profile = new Profile(clientId, host, sessionTimeoutMs, rebalanceTimeoutMs);
        var member = new MemberState(id, instanceId, profile, in.bytes(), in.bytes());
        in.skipTags();
        return member;
    }

    private static void writeMember(FieldWriter out, MemberState member) {
        out.string(member.id())
                .string(member.instanceId())
                .string(member.profile().clientId())
                .string(member.profile().host())
                .int32(member.profile().rebalanceTimeoutMs())
                .int32(member.profile().sessionTimeoutMs())
                .bytes(member.metadata())
                .bytes(member.assignment());
    }
}
