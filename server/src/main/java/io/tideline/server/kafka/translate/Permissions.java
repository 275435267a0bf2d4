package io.tideline.server.kafka.translate;

import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;
import java.util.EnumSet;
import java.util.Set;
import org.apache.kafka.common.acl.AclOperation;

/** The authorized operations of a resource (KIP-430), as the bit field that Kafka's responses carry. */
public final class Permissions {
    private static final Set<Operation> OF_TOPIC = EnumSet.range(Operation.READ, Operation.ALTER_CONFIGS);
    private static final Set<Operation> OF_GROUP = EnumSet.of(
            Operation.READ, Operation.DELETE, Operation.DESCRIBE, Operation.DESCRIBE_CONFIGS, Operation.ALTER_CONFIGS);
    private static final Set<Operation> OF_CLUSTER =
            EnumSet.complementOf(EnumSet.of(Operation.ALL, Operation.READ, Operation.WRITE, Operation.DELETE));

    private Permissions() {}

    public static int onTopic(String name, Client client) {
        return bits(OF_TOPIC, Resource.topic(name), client);
    }

    public static int onGroup(String name, Client client) {
        return bits(OF_GROUP, Resource.group(name), client);
    }

    /** The operations on the cluster. There are none unless the client may describe it. */
    public static int onCluster(Client client) {
        return client.session().seesWholeCluster() ? bits(OF_CLUSTER, Resource.CLUSTER, client) : 0;
    }

    public static byte codeOf(Operation operation) {
        return AclOperation.valueOf(operation.name()).code();
    }

    private static int bits(Set<Operation> applicable, Resource resource, Client client) {
        return applicable.stream()
                .filter(operation -> client.session().access().allows(operation, resource))
                .mapToInt(operation -> 1 << codeOf(operation))
                .sum();
    }
}
