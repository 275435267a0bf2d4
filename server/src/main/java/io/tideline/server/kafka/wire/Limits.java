package io.tideline.server.kafka.wire;

import java.time.Duration;

public record Limits(int maxRequestBytes, Duration maxIdle) {}
