package io.tideline.coordinator.group.classic;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A classic group's member, as it is stored and as the group's leader is told of it.
 *
 * @param metadata the member's metadata for the generation's protocol
 */
public record ClassicMemberState(
        String id,
        @Nullable String instanceId,
        ClassicMemberMetadata memberMetadata,
        ByteBuffer metadata,
        ByteBuffer assignment) {}
