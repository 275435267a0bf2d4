package io.tideline.server.kafka.group;

import io.tideline.loop.Reply;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.protocol.ApiMessage;

/**
 * Callbacks that take a coordinator's result to the connection's event loop, where a bug only closes the connection.
 */
final class ResponseCallbacks {
    private ResponseCallbacks() {}

    static <T> Reply<T> answering(
            KafkaRequest call, Function<T, ApiMessage> onResult, Function<ApiError, ApiMessage> onRefusal) {
        return part(call, call::answer, onResult, onRefusal);
    }

    /** The callback for one of the groups that a request names. {@code done} runs on the connection's event loop. */
    static <T, A> Reply<T> part(
            KafkaRequest call, Consumer<A> done, Function<T, A> onResult, Function<ApiError, A> onRefusal) {
        return Reply.of(
                result -> call.resume(() -> done.accept(onResult.apply(result))),
                failure -> call.resume(() -> done.accept(onRefusal.apply(ApiError.ofCoordinator(failure)))));
    }
}
