package io.tideline.server.kafka.translate;

import io.tideline.server.kafka.wire.Call;

/**
 * Serves one API for one connection, one method at a time. A large request is handled off the connection's loop, so
 * what needs that loop goes through {@link Call#onLoop} or {@link Call#resume}.
 */
public interface Handler {
    /** Ends the call exactly once, now or later. A {@code Failure} that escapes closes the connection. */
    void handle(Call call);

    /** The connection is gone. */
    default void close() {}
}
