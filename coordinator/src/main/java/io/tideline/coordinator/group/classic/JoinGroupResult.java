package io.tideline.coordinator.group.classic;

import java.util.List;

/** A JoinGroup response. */
public sealed interface JoinGroupResult {
    /** The member must join again with this id (Kafka's {@code MEMBER_ID_REQUIRED}). */
    record MemberIdRequired(String memberId) implements JoinGroupResult {}

    /**
     * @param members the whole group for its leader, and empty for every other member
     */
    record Admitted(String memberId, Generation generation, List<ClassicMemberState> members, boolean skipAssigning)
            implements JoinGroupResult {}
}
