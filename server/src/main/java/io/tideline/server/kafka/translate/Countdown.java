package io.tideline.server.kafka.translate;

import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * A latch that runs a step once every part of a request is done. The count starts at one, so the caller calls
 * {@link #done} after it has started all the parts. Thread-safe.
 */
public final class Countdown {
    private final AtomicInteger missing = new AtomicInteger(1);
    private final Runnable whenDone;

    public Countdown(Runnable whenDone) {
        this.whenDone = whenDone;
    }

    void add() {
        missing.incrementAndGet();
    }

    public void done() {
        if (missing.decrementAndGet() == 0) {
            whenDone.run();
        }
    }

    /** Adds a part that is done when its reply comes. */
    public <T> Reply<T> expect(Consumer<T> onResult, Consumer<ApiException> onFailure) {
        add();
        return Reply.of(onResult.andThen(result -> done()), onFailure.andThen(failure -> done()));
    }
}
