package io.tideline.server.grpc;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.tideline.loop.Reply;
import io.tideline.v1.Error;
import java.util.function.Consumer;
import java.util.function.Function;

/** Helpers that answer unary gRPC calls. */
final class UnaryResponses {
    private UnaryResponses() {}

    static <R> void answer(StreamObserver<R> call, R response) {
        call.onNext(response);
        call.onCompleted();
    }

    /** Returns the callback for an answer that comes later, when the caller may have gone. */
    static <R> Consumer<R> later(StreamObserver<R> call) {
        // Without a handler, gRPC throws at whoever answers a cancelled call.
        ((ServerCallStreamObserver<R>) call).setOnCancelHandler(() -> {});
        return response -> answer(call, response);
    }

    /** Returns the reply that answers a call, with either outcome of an operation. */
    static <T, R> Reply<T> replyTo(StreamObserver<R> call, Function<T, R> onResult, Function<Error, R> onError) {
        return reply(later(call), onResult, onError);
    }

    /** Turns either outcome of an operation into the same kind of message. */
    static <T, R> Reply<T> reply(Consumer<R> answer, Function<T, R> onResult, Function<Error, R> onError) {
        return Reply.of(
                result -> answer.accept(onResult.apply(result)),
                failure -> answer.accept(onError.apply(failure.toProto())));
    }
}
