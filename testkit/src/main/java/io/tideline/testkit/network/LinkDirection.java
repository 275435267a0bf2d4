package io.tideline.testkit.network;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** One direction between two endpoints. It carries the bytes of their connections, whichever of them called. */
final class LinkDirection {
    private final Set<Object> cuts = new HashSet<>();
    private final Map<Object, Duration> delays = new HashMap<>();

    void cut(Object token) {
        cuts.add(token);
    }

    void delay(Object token, Duration delay) {
        delays.put(token, delay);
    }

    void heal(Object token) {
        cuts.remove(token);
        delays.remove(token);
    }

    void healAll() {
        cuts.clear();
        delays.clear();
    }

    boolean isCut() {
        return !cuts.isEmpty();
    }

    long delayNanos() {
        return delays.isEmpty()
                ? 0
                : delays.values().stream().mapToLong(Duration::toNanos).sum();
    }
}
