package io.tideline.server.kafka.security;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.loop.Reply;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.common.protocol.ApiMessage;

/** The valid parts of one ACL or credential request. They go to the controller together, and share its result. */
final class PendingChange {
    private final List<Consumer<ApiError>> validParts = new ArrayList<>();

    /** @param part adds to the change, or throws an {@link ApiError} or an {@code ApiException} */
    void add(Runnable part, Consumer<ApiError> onRefused) {
        ApiError.attempt(part).ifPresentOrElse(onRefused, () -> validParts.add(onRefused));
    }

    void submit(AccessChange change, ConnectionContext client, KafkaRequest call, ApiMessage response) {
        if (validParts.isEmpty()) {
            call.answer(response);
            return;
        }
        client.controller().changeAccess(change, Reply.of(stored -> call.answer(response), failure -> {
            validParts.forEach(part -> part.accept(ApiError.of(failure)));
            call.answer(response);
        }));
    }
}
