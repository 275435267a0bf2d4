package io.tideline.server.kafka.wire;

import java.time.Duration;

public record ConnectionLimits(int maxRequestBytes, Duration maxIdle) {}
