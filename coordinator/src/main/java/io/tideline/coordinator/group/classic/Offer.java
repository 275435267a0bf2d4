package io.tideline.coordinator.group.classic;

import java.nio.ByteBuffer;

/** A way of assigning that a member knows, which Kafka calls a protocol, and what it tells the leader for that way. */
public record Offer(String name, ByteBuffer metadata) {}
