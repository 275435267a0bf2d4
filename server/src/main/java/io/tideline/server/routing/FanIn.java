package io.tideline.server.routing;

import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * A latch that joins the parts of a request, which are answered on several loops. It counts its creator as one part, so
 * the creator calls {@link #done} after it has started the others. Thread-safe.
 */
public final class FanIn {
    private final AtomicInteger missing = new AtomicInteger(1);
    private final Runnable whenDone;

    public FanIn(Runnable whenDone) {
        this.whenDone = whenDone;
    }

    /**
     * Asks every question, and joins the answers.
     *
     * @param ask answers its question exactly once, on any thread
     * @param done gets the answers in the order of the questions
     */
    public static <Q, A> void all(List<Q> questions, BiConsumer<Q, Consumer<A>> ask, Consumer<List<A>> done) {
        // Each part sets its own element, and the count publishes them all to the thread that finishes.
        List<A> answers = new ArrayList<>(Collections.nCopies(questions.size(), null));
        FanIn parts = new FanIn(() -> done.accept(answers));
        parts.missing.addAndGet(questions.size());
        parts.done();
        for (int i = 0; i < questions.size(); i++) {
            int index = i;
            ask.accept(questions.get(i), answer -> {
                answers.set(index, answer);
                parts.done();
            });
        }
    }

    /** Adds a part that is done when its reply comes. */
    public <T> Reply<T> expect(Consumer<T> onResult, Consumer<ApiException> onFailure) {
        missing.incrementAndGet();
        return Reply.of(onResult.andThen(result -> done()), onFailure.andThen(failure -> done()));
    }

    /** Adds a part that is done when the result is run. */
    public Runnable expect() {
        missing.incrementAndGet();
        return this::done;
    }

    public void done() {
        if (missing.decrementAndGet() == 0) {
            whenDone.run();
        }
    }
}
