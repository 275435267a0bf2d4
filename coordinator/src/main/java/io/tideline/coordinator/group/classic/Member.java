package io.tideline.coordinator.group.classic;

import io.tideline.model.Failure;
import io.tideline.replication.loop.Loop;
import io.tideline.replication.loop.Reply;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A member of a classic group, and its one JoinGroup or SyncGroup request that may be waiting for a response. */
final class Member {
    static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    final String id;
    final @Nullable String instanceId;
    final Profile profile;
    final List<Offer> offers;

    ByteBuffer assignment = NOTHING;
    /** Whether the member has yet to send SyncGroup in this generation. */
    boolean owesSync;

    Loop.Timer session = () -> {};
    private @Nullable Reply<Joined> parkedJoin;
    private @Nullable Reply<Sync.Result> parkedSync;

    Member(String id, @Nullable String instanceId, Profile profile, List<Offer> offers) {
        this.id = id;
        this.instanceId = instanceId;
        this.profile = profile;
        this.offers = offers;
    }

    ByteBuffer metadataFor(@Nullable String protocol) {
        return offers.stream()
                .filter(offer -> offer.name().equals(protocol))
                .map(Offer::metadata)
                .findFirst()
                .orElse(NOTHING);
    }

    MemberState stateUnder(@Nullable String protocol) {
        return new MemberState(id, instanceId, profile, metadataFor(protocol), assignment);
    }

    boolean isJoining() {
        return parkedJoin != null;
    }

    boolean isParked() {
        return parkedJoin != null || parkedSync != null;
    }

    void parkJoin(Reply<Joined> reply) {
        parkedJoin = reply;
    }

    void parkSync(Reply<Sync.Result> reply) {
        parkedSync = reply;
    }

    void answerJoin(Joined joined) {
        Reply<Joined> reply = parkedJoin;
        parkedJoin = null;
        if (reply != null) {
            reply.ok(joined);
        }
    }

    void answerSync(Generation generation) {
        Reply<Sync.Result> reply = parkedSync;
        parkedSync = null;
        if (reply != null) {
            reply.ok(new Sync.Result(generation, assignment));
        }
    }

    void refuseParked(Failure reason) {
        Reply<?> reply = parkedJoin == null ? parkedSync : parkedJoin;
        parkedJoin = null;
        parkedSync = null;
        if (reply != null) {
            reply.fail(reason);
        }
    }
}
