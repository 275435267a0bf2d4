package io.tideline.coordinator.group.classic;

import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A member of a classic group, and its one JoinGroup or SyncGroup request that may be waiting for a response. */
final class ClassicGroupMember {
    static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    final String id;
    final @Nullable String instanceId;
    final ClassicMemberMetadata metadata;
    final List<JoinGroupProtocol> protocols;

    ByteBuffer assignment = NOTHING;
    /** Whether the member has yet to send SyncGroup in this generation. */
    boolean owesSync;

    Loop.Timer session = () -> {};
    private @Nullable Reply<JoinGroupResult> parkedJoin;
    private @Nullable Reply<SyncGroup.Result> parkedSync;

    ClassicGroupMember(
            String id, @Nullable String instanceId, ClassicMemberMetadata metadata, List<JoinGroupProtocol> protocols) {
        this.id = id;
        this.instanceId = instanceId;
        this.metadata = metadata;
        this.protocols = protocols;
    }

    ByteBuffer metadataFor(@Nullable String protocol) {
        return protocols.stream()
                .filter(joinProtocol -> joinProtocol.name().equals(protocol))
                .map(JoinGroupProtocol::metadata)
                .findFirst()
                .orElse(NOTHING);
    }

    ClassicMemberState stateUnder(@Nullable String protocol) {
        return new ClassicMemberState(id, instanceId, metadata, metadataFor(protocol), assignment);
    }

    boolean isJoining() {
        return parkedJoin != null;
    }

    boolean isParked() {
        return parkedJoin != null || parkedSync != null;
    }

    void parkJoin(Reply<JoinGroupResult> reply) {
        parkedJoin = reply;
    }

    void parkSync(Reply<SyncGroup.Result> reply) {
        parkedSync = reply;
    }

    void answerJoin(JoinGroupResult joined) {
        Reply<JoinGroupResult> reply = parkedJoin;
        parkedJoin = null;
        if (reply != null) {
            reply.ok(joined);
        }
    }

    void answerSync(Generation generation) {
        Reply<SyncGroup.Result> reply = parkedSync;
        parkedSync = null;
        if (reply != null) {
            reply.ok(new SyncGroup.Result(generation, assignment));
        }
    }

    void refuseParked(ApiException reason) {
        Reply<?> reply = parkedJoin == null ? parkedSync : parkedJoin;
        parkedJoin = null;
        parkedSync = null;
        if (reply != null) {
            reply.fail(reason);
        }
    }
}
