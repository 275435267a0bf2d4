package io.tideline.client;

import io.tideline.internal.AclEntry;
import java.util.Locale;

/**
 * An ACL, as in Kafka: it allows or denies one operation on a resource to a principal.
 *
 * @param principal as in {@code User:alice}. {@code User:*} stands for everyone
 * @param name the resource's, or {@code *} for all. The cluster's is {@link #CLUSTER_NAME}
 * @param prefixed whether {@code name} stands for every name that begins with it
 * @param host the client's IP address, or {@code *} for any
 * @param deny a denial beats whatever allows
 */
public record AclBinding(
        String principal,
        Operation operation,
        ResourceType type,
        String name,
        boolean prefixed,
        String host,
        boolean deny) {
    public static final String CLUSTER_NAME = "kafka-cluster";

    public enum ResourceType {
        TOPIC,
        GROUP,
        TRANSACTIONAL_ID,
        CLUSTER
    }

    public enum Operation {
        ALL,
        READ,
        WRITE,
        CREATE,
        DELETE,
        ALTER,
        DESCRIBE,
        DESCRIBE_CONFIGS,
        ALTER_CONFIGS,
        CLUSTER_ACTION,
        IDEMPOTENT_WRITE
    }

    /** Allows the operation on the resource of exactly this name, from any host. */
    public static AclBinding allow(String principal, Operation operation, ResourceType type, String name) {
        return new AclBinding(principal, operation, type, name, false, "*", false);
    }

    /** The same, for every resource whose name begins with this one's. */
    public AclBinding asPrefix() {
        return new AclBinding(principal, operation, type, name, true, host, deny);
    }

    static AclBinding of(AclEntry entry) {
        return new AclBinding(
                entry.getPrincipal(),
                Operation.valueOf(constantOf(entry.getOperation())),
                ResourceType.valueOf(constantOf(entry.getResourceType())),
                entry.getName(),
                entry.getPrefixed(),
                entry.getHost(),
                entry.getDeny());
    }

    AclEntry toEntry() {
        return AclEntry.newBuilder()
                .setPrincipal(principal)
                .setOperation(spellingOf(operation))
                .setResourceType(spellingOf(type))
                .setName(name)
                .setPrefixed(prefixed)
                .setHost(host)
                .setDeny(deny)
                .build();
    }

    private static String constantOf(String spelling) {
        return spelling.toUpperCase(Locale.ROOT).replace('-', '_');
    }

    private static String spellingOf(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
