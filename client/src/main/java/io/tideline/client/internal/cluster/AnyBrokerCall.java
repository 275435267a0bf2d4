package io.tideline.client.internal.cluster;

import io.tideline.model.Address;
import io.tideline.v1.ErrorCode;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A request that any broker can serve. It tries one broker after another until one succeeds or denies authorization,
 * which all would. It moves on when one fails or is merely slow, so a frozen broker costs a moment and not a timeout.
 * It runs on the event loop.
 */
final class AnyBrokerCall<R> {
    private static final long HEDGE_DELAY_MS = 100;

    private final NetworkClient network;
    private final BrokerRegistry book;
    private final Function<Address, CompletableFuture<R>> ask;
    private final Iterator<Address> untried;
    private final CompletableFuture<R> answer;
    private int mayStillAnswer;

    /** The error from a broker that answered. It is reported in preference to another broker's being unreachable. */
    private @Nullable Throwable refusal;

    AnyBrokerCall(NetworkClient network, BrokerRegistry book, Function<Address, CompletableFuture<R>> ask) {
        List<Address> candidates = book.candidates();
        this.network = network;
        this.book = book;
        this.ask = ask;
        this.untried = candidates.iterator();
        this.answer = network.newAnswer();
        this.mayStillAnswer = candidates.size();
    }

    CompletableFuture<R> start() {
        network.post(this::askNext);
        return answer;
    }

    private void askNext() {
        if (answer.isDone() || !untried.hasNext()) {
            return;
        }
        Address address = untried.next();
        Runnable moveOn = () -> {
            book.suspect(address);
            askNext();
        };
        var hedge = network.loop().schedule(moveOn, HEDGE_DELAY_MS, TimeUnit.MILLISECONDS);
        ask.apply(address).whenComplete((response, error) -> {
            hedge.cancel(false);
            if (error == null) {
                answer.complete(response);
                return;
            }
            if (!book.isOutOfReach(address)) {
                refusal = error;
            }
            if (ClientErrors.from(error).code() == ErrorCode.NOT_AUTHORIZED) {
                answer.completeExceptionally(error);
            } else if (--mayStillAnswer == 0) {
                answer.completeExceptionally(refusal == null ? error : refusal);
            } else {
                moveOn.run();
            }
        });
    }
}
