package io.tideline.server.kafka.wire;

import org.jspecify.annotations.Nullable;

/** Answers the requests of one connection, on its loop. */
public interface RequestService {
    @Nullable
    ApiSpec find(int key);

    /** Whether the next request is an {@link ApiSpec#BARE_TOKEN}. */
    boolean awaitsBareToken();

    /** Whether {@link #handle} may run on another thread for this API. Nothing else of the service runs meanwhile. */
    default boolean mayLeaveLoop(ApiSpec api) {
        return false;
    }

    /** Ends the call exactly once, now or later, or else throws. */
    void handle(KafkaRequest call);

    /** The connection is gone. Calls that are still open must be ended all the same. */
    void close();
}
