package io.tideline.coordinator.group.classic;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** @param metadata what it offered for the generation's protocol */
public record MemberState(
        String id, @Nullable String instanceId, Profile profile, ByteBuffer metadata, ByteBuffer assignment) {}
