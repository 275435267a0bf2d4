package io.tideline.client;

import io.tideline.v1.GroupMember;
import io.tideline.v1.GroupSummary;
import java.util.Comparator;
import java.util.List;

/** A consumer group, as it was when asked for. */
public final class GroupDescription {
    /** The state of a group. Later releases may add constants. */
    public enum State {
        /** The group has no members, and only keeps offsets. */
        EMPTY,
        /** Partitions are being reassigned between members. */
        REBALANCING,
        STABLE,
        /** A state that this version does not know. */
        UNKNOWN
    }

    /** The rebalance protocol, which decides who assigns the partitions. Later releases may add constants. */
    public enum Protocol {
        /** The coordinator assigns (KIP-848): this client, or a Kafka client with {@code group.protocol=consumer}. */
        CONSUMER,
        /** A member assigns, as with any other Kafka client. A group that has never had members is also classic. */
        CLASSIC,
        /** A protocol that this version does not know. */
        UNKNOWN
    }

    private final GroupSummary summary;
    private final List<MemberDescription> members;

    GroupDescription(GroupSummary summary, List<GroupMember> members) {
        this.summary = summary;
        this.members = members.stream()
                .map(MemberDescription::new)
                .sorted(Comparator.comparing(MemberDescription::id))
                .toList();
    }

    public String name() {
        return summary.getGroup();
    }

    public State state() {
        return switch (summary.getState()) {
            case STATE_EMPTY -> State.EMPTY;
            case STATE_REBALANCING -> State.REBALANCING;
            case STATE_STABLE -> State.STABLE;
            default -> State.UNKNOWN;
        };
    }

    public Protocol protocol() {
        return switch (summary.getProtocol()) {
            case PROTOCOL_CONSUMER -> Protocol.CONSUMER;
            case PROTOCOL_CLASSIC -> Protocol.CLASSIC;
            default -> Protocol.UNKNOWN;
        };
    }

    public int memberCount() {
        return summary.getMemberCount();
    }

    /** The members, in id order. {@link Admin#listGroups} leaves them out. */
    public List<MemberDescription> members() {
        return members;
    }

    @Override
    public String toString() {
        return name() + " " + state() + " " + members;
    }
}
