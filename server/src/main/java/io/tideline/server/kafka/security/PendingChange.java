package io.tideline.server.kafka.security;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.replication.loop.Reply;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Refusal;
import io.tideline.server.kafka.wire.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.common.protocol.ApiMessage;

/** The valid parts of one ACL or credential request. They go to the controller together, and share its result. */
final class PendingChange {
    private final List<Consumer<Refusal>> validParts = new ArrayList<>();

    /** @param part adds to the change, or throws a {@link Refusal} or a {@code Failure} */
    void add(Runnable part, Consumer<Refusal> onRefused) {
        Refusal.attempt(part).ifPresentOrElse(onRefused, () -> validParts.add(onRefused));
    }

    void submit(AccessChange change, Client client, Call call, ApiMessage response) {
        if (validParts.isEmpty()) {
            call.answer(response);
            return;
        }
        client.session().controller().changeAccess(change, Reply.of(stored -> call.answer(response), failure -> {
            validParts.forEach(part -> part.accept(Refusal.of(failure)));
            call.answer(response);
        }));
    }
}
