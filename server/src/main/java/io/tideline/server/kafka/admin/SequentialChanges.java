package io.tideline.server.kafka.admin;

import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/**
 * The metadata changes of one admin request, which are submitted one after another. The controller applies them that
 * way too, and a large request must not fill its queue.
 */
final class SequentialChanges {
    private final KafkaRequest call;
    private final ApiMessage response;
    private final Queue<Runnable> waiting = new ArrayDeque<>();

    /** @param response is sent after the last change */
    SequentialChanges(KafkaRequest call, ApiMessage response) {
        this.call = call;
        this.response = response;
    }

    /**
     * Queues a change. All three callbacks run on the connection's event loop.
     *
     * @param change answers its reply, or throws an {@link ApiError} or an {@link ApiException}
     */
    <T> void add(Consumer<Reply<T>> change, Consumer<T> onDone, Consumer<ApiError> onRefused) {
        Reply<T> reply = Reply.of(
                result -> continueAfter(() -> onDone.accept(result)),
                failure -> continueAfter(() -> onRefused.accept(ApiError.of(failure))));
        waiting.add(() -> {
            try {
                change.accept(reply);
            } catch (ApiException failure) {
                reply.fail(failure);
            } catch (ApiError refusal) {
                continueAfter(() -> onRefused.accept(refusal));
            }
        });
    }

    void run() {
        if (waiting.isEmpty()) {
            call.answer(response);
        } else {
            waiting.remove().run();
        }
    }

    static <K> void requireOnce(K key, Set<K> repeated) {
        if (repeated.contains(key)) {
            throw new ApiError(Errors.INVALID_REQUEST, "The request names this more than once. Nothing was changed.");
        }
    }

    /** Kafka reports a bad manual assignment as INVALID_REPLICA_ASSIGNMENT, not as a bad replication factor. */
    static short codeFor(ApiError refusal, boolean replicasChosen) {
        return replicasChosen
                ? refusal.codeWithout(Errors.INVALID_REPLICATION_FACTOR, Errors.INVALID_REPLICA_ASSIGNMENT)
                : refusal.code();
    }

    private void continueAfter(Runnable record) {
        call.resume(() -> {
            record.run();
            run();
        });
    }
}
