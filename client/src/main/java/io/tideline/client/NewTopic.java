package io.tideline.client;

import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;

/** A topic to create. What is left out follows the brokers' settings. Each {@code with} method returns a copy. */
public final class NewTopic {
    private final String name;
    private final OptionalInt partitions;
    private final OptionalInt replicationFactor;
    private final Map<String, String> settings;

    private NewTopic(String name, OptionalInt partitions, OptionalInt replicationFactor, Map<String, String> settings) {
        this.name = Objects.requireNonNull(name, "name");
        this.partitions = partitions;
        this.replicationFactor = replicationFactor;
        this.settings = Map.copyOf(settings);
    }

    public static NewTopic named(String name) {
        return new NewTopic(name, OptionalInt.empty(), OptionalInt.empty(), Map.of());
    }

    public NewTopic withPartitions(int count) {
        return new NewTopic(name, OptionalInt.of(count), replicationFactor, settings);
    }

    public NewTopic withReplicationFactor(int count) {
        return new NewTopic(name, partitions, OptionalInt.of(count), settings);
    }

    /** Topic settings, such as {@code min.insync.replicas}. */
    public NewTopic withSettings(Map<String, String> overrides) {
        return new NewTopic(name, partitions, replicationFactor, overrides);
    }

    public String name() {
        return name;
    }

    public OptionalInt partitions() {
        return partitions;
    }

    public OptionalInt replicationFactor() {
        return replicationFactor;
    }

    public Map<String, String> settings() {
        return settings;
    }
}
