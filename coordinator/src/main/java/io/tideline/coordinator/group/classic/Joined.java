package io.tideline.coordinator.group.classic;

import java.util.List;

/** A JoinGroup response. */
public sealed interface Joined {
    /** The member must join again with this id (Kafka's {@code MEMBER_ID_REQUIRED}). */
    record Invited(String memberId) implements Joined {}

    /**
     * @param members the whole group for its leader, and empty for every other member
     */
    record Admitted(String memberId, Generation generation, List<MemberState> members, boolean skipAssigning)
            implements Joined {}
}
