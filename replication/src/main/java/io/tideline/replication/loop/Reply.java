package io.tideline.replication.loop;

import io.tideline.model.Failure;
import java.util.function.Consumer;

/** Where the outcome of an operation goes. Either {@link #ok} or {@link #fail} is called, once. Neither may block. */
public interface Reply<T> {
    void ok(T result);

    void fail(Failure failure);

    /** Runs a check. If that throws a {@link Failure}, the failure is the outcome, and the caller must go no further. */
    default boolean survives(Runnable check) {
        try {
            check.run();
        } catch (Failure refused) {
            fail(refused);
            return false;
        }
        return true;
    }

    static <T> Reply<T> of(Consumer<T> onResult, Consumer<Failure> onFailure) {
        return new Reply<>() {
            @Override
            public void ok(T result) {
                onResult.accept(result);
            }

            @Override
            public void fail(Failure failure) {
                onFailure.accept(failure);
            }
        };
    }
}
