package io.tideline.it.security;

import io.tideline.coordinator.access.AccessResource;
import io.tideline.model.Address;
import io.tideline.security.SecurityProtocol;

/** How each protocol is reached, and its words for a refusal. */
enum Protocol {
    GRPC,
    KAFKA,
    HTTP;

    /** With a password, if the caller has one. A Kafka login that fails leaves the line as the broker left it. */
    Line connect(GuardedBroker broker, Caller caller) {
        return switch (this) {
            case GRPC -> broker.grpc(caller);
            case HTTP -> broker.http(caller);
            case KAFKA -> {
                KafkaLine line = broker.kafka(
                        caller.certificate().isPresent() ? SecurityProtocol.SSL : SecurityProtocol.SASL_SSL, caller);
                caller.login().ifPresent(login -> line.logIn("PLAIN", login));
                yield line;
            }
        };
    }

    Address address(GuardedBroker broker) {
        return switch (this) {
            case GRPC -> broker.grpcAddress();
            case KAFKA -> broker.kafkaAddress(SecurityProtocol.SASL_SSL);
            case HTTP -> broker.httpAddress();
        };
    }

    /** Asks for something that takes the right to describe the cluster. */
    Answer inspectCluster(Line line) {
        return switch (this) {
            case GRPC -> line.send("Security/DescribeAccess", "");
            case KAFKA -> line.send("ListPartitionReassignments", "");
            case HTTP -> line.send("/", "");
        };
    }

    /** The same, on a connection of its own. */
    Answer inspectCluster(GuardedBroker broker, Caller caller) {
        try (Line line = connect(broker, caller)) {
            return inspectCluster(line);
        }
    }

    String unauthenticated() {
        return switch (this) {
            case GRPC -> "UNAUTHENTICATED";
            case KAFKA -> Answer.DISCONNECTED;
            case HTTP -> "401";
        };
    }

    String unauthorized(AccessResource.Type type) {
        return switch (this) {
            case GRPC -> "NOT_AUTHORIZED";
            case KAFKA -> type + "_AUTHORIZATION_FAILED";
            case HTTP -> "403";
        };
    }
}
