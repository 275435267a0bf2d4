package io.tideline.testkit.network;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;

/** One direction between two endpoints. It carries the bytes of their connections, whichever of them called. */
final class LinkDirection {
    private final Set<Object> cuts = new HashSet<>();
    private final Map<Object, Duration> delays = new HashMap<>();

    private final AtomicInteger droppedAcks = new AtomicInteger();
    private int acksToDrop;

    void dropAcks(int count) {
        acksToDrop = count;
    }

    /** Returns whether the ack that has just been read is to be dropped, and counts it if so. */
    boolean dropsAck() {
        if (acksToDrop == 0) {
            return false;
        }
        acksToDrop--;
        droppedAcks.incrementAndGet();
        return true;
    }

    /** Any thread may call this. */
    int droppedAcks() {
        return droppedAcks.get();
    }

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
        acksToDrop = 0;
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
