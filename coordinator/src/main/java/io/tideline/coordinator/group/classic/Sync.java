package io.tideline.coordinator.group.classic;

import io.tideline.coordinator.group.Caller;
import java.nio.ByteBuffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A request for the caller's assignment.
 *
 * @param protocolType as the caller believes, if it says. Likewise {@code protocol}.
 * @param assignments by member id. Only the leader's count.
 */
public record Sync(
        Caller caller,
        @Nullable String protocolType,
        @Nullable String protocol,
        Map<String, ByteBuffer> assignments) {
    public record Result(Generation generation, ByteBuffer assignment) {}
}
