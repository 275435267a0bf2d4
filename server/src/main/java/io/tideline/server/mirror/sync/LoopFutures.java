package io.tideline.server.mirror.sync;

import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The bridge from replies, which come on any thread, to futures that complete on one loop, so that steps can be chained. */
public record LoopFutures(Loop loop) {
    private static final Logger LOG = LoggerFactory.getLogger(LoopFutures.class);

    public <T> CompletableFuture<T> call(Consumer<Reply<T>> request) {
        var result = new CompletableFuture<T>();
        Reply<T> reply = Reply.of(
                value -> loop.execute(() -> result.complete(value)),
                failure -> loop.execute(() -> result.completeExceptionally(failure)));
        reply.survives(() -> request.accept(reply));
        return result;
    }

    /** Starts the steps on the loop, and answers with their outcome. */
    public <T> void run(Supplier<CompletableFuture<T>> steps, Reply<T> reply) {
        var unused = CompletableFuture.supplyAsync(steps, loop)
                .thenCompose(started -> started)
                .whenComplete((result, thrown) -> {
                    // A future would keep what the reply throws to itself.
                    loop.execute(thrown == null ? () -> reply.ok(result) : () -> reply.fail(failureOf(thrown)));
                });
    }

    /** Ends once every step has, and fails if any did. */
    public static CompletableFuture<Void> all(Stream<? extends CompletableFuture<?>> steps) {
        return CompletableFuture.allOf(steps.toArray(CompletableFuture<?>[]::new));
    }

    public static CompletableFuture<Void> done() {
        return CompletableFuture.completedFuture(null);
    }

    /** A step that ends well in any case, once it has told of its failure. */
    public static CompletableFuture<Void> reporting(CompletableFuture<?> step, Consumer<ApiException> onFailure) {
        return step.handle((result, thrown) -> {
            if (thrown != null) {
                onFailure.accept(failureOf(thrown));
            }
            return null;
        });
    }

    /** The failure that a future ended with. Anything but an {@link ApiException} is a bug, and is logged. */
    public static ApiException failureOf(Throwable thrown) {
        Throwable cause =
                thrown instanceof CompletionException && thrown.getCause() != null ? thrown.getCause() : thrown;
        if (cause instanceof ApiException failure) {
            return failure;
        }
        LOG.error("A step of a mirror failed unexpectedly", cause);
        return new ApiException(ErrorCode.INTERNAL, "A step of the mirror failed unexpectedly. See the broker's log.");
    }
}
