package io.tideline.server.kafka.translate;

import io.tideline.server.kafka.wire.Call;

/**
 * The handler of one Kafka API for one connection. Its methods are never called concurrently. A large request is
 * handled off the connection's event loop, so work that needs the loop goes through {@link Call#onLoop} or
 * {@link Call#resume}.
 */
public interface Handler {
    /** Ends the call exactly once, now or later. A {@code Failure} that escapes closes the connection. */
    void handle(Call call);

    /** Called when the connection has closed. */
    default void close() {}
}
