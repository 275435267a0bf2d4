package io.tideline.server.kafka.translate;

import io.tideline.server.kafka.wire.Call;

/** Serves one API for one connection, on its loop. */
public interface Handler {
    /** Ends the call exactly once, now or later. A {@code Failure} that escapes closes the connection. */
    void handle(Call call);

    /** The connection is gone. */
    default void close() {}
}
