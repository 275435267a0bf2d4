package io.tideline.server.kafka.translate;

import io.tideline.server.kafka.wire.KafkaRequest;

/**
 * The handler of one Kafka API for one connection. Its methods are never called concurrently. A large request is
 * handled off the connection's event loop, so work that needs the loop goes through {@link KafkaRequest#onLoop} or
 * {@link KafkaRequest#resume}.
 */
public interface ApiHandler {
    /** Ends the call exactly once, now or later. An {@code ApiException} that escapes closes the connection. */
    void handle(KafkaRequest call);

    /** Called when the connection has closed. */
    default void close() {}
}
