package io.tideline.server.mirror.kafka;

import com.google.common.collect.Iterables;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The ways in which one call to a source becomes several requests. */
final class Fanout {
    private Fanout() {}

    /** Ends once every step has, and fails if any did. */
    static <T> CompletableFuture<Void> together(Collection<T> items, Function<T, CompletableFuture<?>> step) {
        return CompletableFuture.allOf(items.stream().map(step).toArray(CompletableFuture<?>[]::new));
    }

    /** Handles one chunk after another, which bounds the size of each response. The first failure ends it. */
    static <T> CompletableFuture<?> inChunks(
            Collection<T> items, int size, Function<List<T>, CompletableFuture<?>> step) {
        CompletableFuture<?> previous = CompletableFuture.completedFuture(null);
        for (List<T> chunk : Iterables.partition(items, size)) {
            previous = previous.thenCompose(done -> step.apply(chunk));
        }
        return previous;
    }
}
