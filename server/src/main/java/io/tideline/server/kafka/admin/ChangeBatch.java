package io.tideline.server.kafka.admin;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/** The metadata changes of one admin request. They are submitted together, so that the controller can store them so. */
final class ChangeBatch {
    private final KafkaRequest call;
    private final ApiMessage response;
    private final List<Runnable> changes = new ArrayList<>();
    private int unanswered;

    /** @param response is sent after the last change */
    ChangeBatch(KafkaRequest call, ApiMessage response) {
        this.call = call;
        this.response = response;
    }

    /**
     * Queues a change. The callbacks for its outcome run on the connection's event loop.
     *
     * @param change answers its reply, or throws an {@link ApiError} or an {@link ApiException}
     */
    void add(Consumer<Reply<MetadataImage>> change, Consumer<MetadataImage> onDone, Consumer<ApiError> onRefused) {
        Reply<MetadataImage> reply = Reply.of(
                result -> settle(() -> onDone.accept(result)),
                failure -> settle(() -> onRefused.accept(ApiError.of(failure))));
        changes.add(() -> {
            try {
                change.accept(reply);
            } catch (ApiException failure) {
                reply.fail(failure);
            } catch (ApiError refusal) {
                settle(() -> onRefused.accept(refusal));
            }
        });
    }

    void run() {
        unanswered = changes.size();
        if (changes.isEmpty()) {
            call.answer(response);
        }
        changes.forEach(Runnable::run);
        changes.clear();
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

    private void settle(Runnable record) {
        call.resume(() -> {
            record.run();
            if (--unanswered == 0) {
                call.answer(response);
            }
        });
    }
}
