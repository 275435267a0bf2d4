package io.tideline.loop;

import io.tideline.model.ApiException;
import java.util.function.Consumer;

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
