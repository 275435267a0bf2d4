package io.tideline.server.kafka.translate;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import java.util.EnumSet;
import java.util.Set;
import org.apache.kafka.common.acl.AclOperation;

/** The authorized operations of a resource (KIP-430), as the bit field that Kafka's responses carry. */
public final class AuthorizedOperations {
    private static final Set<AccessOperation> OF_TOPIC =
            EnumSet.range(AccessOperation.READ, AccessOperation.ALTER_CONFIGS);
    private static final Set<AccessOperation> OF_GROUP = EnumSet.of(
            AccessOperation.READ,
            AccessOperation.DELETE,
            AccessOperation.DESCRIBE,
            AccessOperation.DESCRIBE_CONFIGS,
            AccessOperation.ALTER_CONFIGS);
    private static final Set<AccessOperation> OF_CLUSTER = EnumSet.complementOf(
            EnumSet.of(AccessOperation.ALL, AccessOperation.READ, AccessOperation.WRITE, AccessOperation.DELETE));

    private AuthorizedOperations() {}

    public static int onTopic(String name, ConnectionContext client) {
        return bits(OF_TOPIC, AccessResource.topic(name), client);
    }

    public static int onGroup(String name, ConnectionContext client) {
        return bits(OF_GROUP, AccessResource.group(name), client);
    }

    /** The operations on the cluster. There are none unless the client may describe it. */
    public static int onCluster(ConnectionContext client) {
        return client.session().seesWholeCluster() ? bits(OF_CLUSTER, AccessResource.CLUSTER, client) : 0;
    }

    public static byte codeOf(AccessOperation operation) {
        return AclOperation.valueOf(operation.name()).code();
    }

    private static int bits(Set<AccessOperation> applicable, AccessResource resource, ConnectionContext client) {
        return applicable.stream()
                .filter(operation -> client.session().access().allows(operation, resource))
                .mapToInt(operation -> 1 << codeOf(operation))
                .sum();
    }
}
