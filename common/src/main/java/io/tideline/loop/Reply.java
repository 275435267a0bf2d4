package io.tideline.loop;

import io.tideline.model.ApiException;
import java.util.function.Consumer;
import java.util.function.Function;

/** The callback for an operation's outcome. Either {@link #ok} or {@link #fail} is called, once. Neither may block. */
public interface Reply<T> {
    void ok(T result);

    void fail(ApiException failure);

    /**
     * Runs a check. If that throws an {@link ApiException}, the failure is the outcome, and the caller must go no
     * further.
     */
    default boolean survives(Runnable check) {
        try {
            check.run();
        } catch (ApiException refused) {
            fail(refused);
            return false;
        }
        return true;
    }

    /** Returns a reply that converts its result, and passes that or its failure on to this one. */
    default <S> Reply<S> from(Function<S, T> convert) {
        return of(result -> ok(convert.apply(result)), this::fail);
    }

    /** Returns a reply that passes its outcome on to this one as a task of the loop. */
    default Reply<T> on(Loop loop) {
        return of(result -> loop.execute(() -> ok(result)), failure -> loop.execute(() -> fail(failure)));
    }

    static <T> Reply<T> of(Consumer<T> onResult, Consumer<ApiException> onFailure) {
        return new Reply<>() {
            @Override
            public void ok(T result) {
                onResult.accept(result);
            }

            @Override
            public void fail(ApiException failure) {
                onFailure.accept(failure);
            }
        };
    }
}
