package io.tideline.server.topic;

import io.tideline.loop.Reply;
import io.tideline.server.access.LogText;
import io.tideline.server.access.RequestContext;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The log of who changed a topic. Only the broker that makes a change logs it, so each change appears once. */
public final class TopicAuditLog {
    private static final Logger LOG = LoggerFactory.getLogger(TopicAuditLog.class);
    private static final int MAX_CHANGE_LENGTH = 2_000;

    private TopicAuditLog() {}

    /**
     * A reply that first logs the change, unless that was certainly not made.
     *
     * @param change in the past tense, as in "deleted topic 'orders'"
     */
    public static <T> Reply<T> recording(RequestContext context, Supplier<String> change, Reply<T> reply) {
        return Reply.of(
                result -> {
                    LOG.info("{} {}", context.describe(), LogText.oneLine(change.get(), MAX_CHANGE_LENGTH));
                    reply.ok(result);
                },
                failure -> {
                    if (failure.isOutcomeUnknown()) {
                        LOG.warn(
                                "{} may have {}. The request ended with {}",
                                context.describe(),
                                LogText.oneLine(change.get(), MAX_CHANGE_LENGTH),
                                failure.code());
                    }
                    reply.fail(failure);
                });
    }
}
