package io.tideline.coordinator.group.classic;

import java.util.List;

/** The answer to a {@link Join}. */
public sealed interface Joined {
    /** Ask again under this id. */
    record Invited(String memberId) implements Joined {}

    /** @param members only the leader is told them */
    record Admitted(String memberId, Generation generation, List<MemberState> members, boolean skipAssigning)
            implements Joined {}
}
