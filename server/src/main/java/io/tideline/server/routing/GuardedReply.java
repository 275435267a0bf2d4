package io.tideline.server.routing;

import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A reply that keeps a fault in a request's callback away from the partition that runs it. An exception that reached
 * the partition's loop would take the replica offline. Here it fails only its own request.
 */
public final class GuardedReply<T> implements Reply<T> {
    private static final Logger LOG = LoggerFactory.getLogger(GuardedReply.class);

    private final Reply<T> reply;
    private boolean answered;
    /** The request was failed while its work may still be parked on the partition, and so may answer too. */
    private boolean abandoned;

    private GuardedReply(Reply<T> reply) {
        this.reply = reply;
    }

    public static <T> GuardedReply<T> of(Reply<T> reply) {
        return reply instanceof GuardedReply<T> guarded ? guarded : new GuardedReply<>(reply);
    }

    /** As {@link #ok}, with no allocation. A callback that throws on the result is given a failure in its place. */
    public static <T> void deliver(Reply<T> reply, T result) {
        try {
            reply.ok(result);
        } catch (RuntimeException e) {
            deliverFailure(reply, asFailure(e));
        }
    }

    /** As {@link #fail}, with no allocation. */
    public static void deliverFailure(Reply<?> reply, ApiException failure) {
        try {
            reply.fail(failure);
        } catch (RuntimeException e) {
            LOG.error("A request could not be told of its failure: {}", failure.getMessage(), e);
        }
    }

    /** Logs any exception that is not a refusal. It may have come after a write, so the outcome is unknown. */
    public static ApiException asFailure(RuntimeException thrown) {
        if (thrown instanceof ApiException refusal) {
            return refusal;
        }
        LOG.error("A request failed", thrown);
        return new ApiException(ErrorCode.INTERNAL, "The request failed, and the broker's log says more: " + thrown)
                .withOutcomeUnknown();
    }

    @Override
    public void ok(T result) {
        answered = true;
        if (!abandoned) {
            deliver(reply, result);
        }
    }

    @Override
    public void fail(ApiException failure) {
        answered = true;
        if (!abandoned) {
            deliverFailure(reply, failure);
        }
    }

    /** Handles an exception from the code that was to answer, which may have answered already. */
    void onThrown(RuntimeException thrown) {
        ApiException failure = asFailure(thrown);
        if (!answered) {
            fail(failure);
            abandoned = true;
        }
    }
}
