package io.tideline.coordinator.access;

/** A resource that ACLs apply to. It need not exist. */
public record Resource(Type type, String name) {
    /** Kafka's tools know the cluster by this name. */
    public static final Resource CLUSTER = new Resource(Type.CLUSTER, "kafka-cluster");

    public enum Type {
        TOPIC,
        GROUP,
        TRANSACTIONAL_ID,
        CLUSTER
    }

    public static Resource topic(String name) {
        return new Resource(Type.TOPIC, name);
    }

    public static Resource group(String name) {
        return new Resource(Type.GROUP, name);
    }

    public static Resource transactionalId(String name) {
        return new Resource(Type.TRANSACTIONAL_ID, name);
    }

    @Override
    public String toString() {
        return type == Type.CLUSTER ? "the cluster" : "%s '%.250s'".formatted(Words.of(type), name);
    }
}
