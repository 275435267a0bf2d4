package io.tideline.coordinator.group.classic;

import io.tideline.coordinator.group.MemberIdentity;
import java.nio.ByteBuffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A SyncGroup request, which asks for the caller's assignment.
 *
 * @param protocolType what the caller believes the group's to be, if it says. Likewise {@code protocol}.
 * @param assignments by member id. They are ignored unless the caller is the leader.
 */
public record SyncGroup(
        MemberIdentity caller,
        @Nullable String protocolType,
        @Nullable String protocol,
        Map<String, ByteBuffer> assignments) {
    public record Result(Generation generation, ByteBuffer assignment) {}
}
