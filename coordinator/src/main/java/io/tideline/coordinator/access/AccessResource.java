package io.tideline.coordinator.access;

/** A resource that ACLs apply to. It need not exist. */
public record AccessResource(Type type, String name) {
    /** Kafka's tools know the cluster by this name. */
    public static final AccessResource CLUSTER = new AccessResource(Type.CLUSTER, "kafka-cluster");

    public enum Type {
        TOPIC,
        GROUP,
        TRANSACTIONAL_ID,
        CLUSTER
    }

    public static AccessResource topic(String name) {
        return new AccessResource(Type.TOPIC, name);
    }

    public static AccessResource group(String name) {
        return new AccessResource(Type.GROUP, name);
    }

    public static AccessResource transactionalId(String name) {
        return new AccessResource(Type.TRANSACTIONAL_ID, name);
    }

    @Override
    public String toString() {
        return type == Type.CLUSTER ? "the cluster" : "%s '%.250s'".formatted(EnumNames.of(type), name);
    }
}
