package io.tideline.server.kafka.wire;

import java.time.Duration;

/** The limits of each Kafka connection: {@code socket.request.max.bytes} and {@code connections.max.idle.ms}. */
public record ConnectionLimits(int maxRequestBytes, Duration maxIdle) {}
