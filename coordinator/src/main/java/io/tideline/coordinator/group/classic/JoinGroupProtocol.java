package io.tideline.coordinator.group.classic;

import java.nio.ByteBuffer;

/** A protocol (for consumers, an assignor) that a member lists in JoinGroup, with its metadata for the leader. */
public record JoinGroupProtocol(String name, ByteBuffer metadata) {}
