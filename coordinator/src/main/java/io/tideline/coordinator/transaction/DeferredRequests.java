package io.tideline.coordinator.transaction;

import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The requests that wait for the markers of their transactional id's last transaction. A busy producer sends one after
 * every commit. Refusing it with {@code CONCURRENT_TRANSACTIONS} would cost a backoff far longer than the markers take.
 */
final class DeferredRequests {
    static final long MAX_WAIT_MS = 2_000;
    private static final int MAX_REQUESTS = 10_000;

    private record Request(Runnable again, Reply<?> reply) {}

    private record Queue(List<Request> requests, Loop.Timer deadline) {}

    private final Loop loop;
    private final Map<String, Queue> queues = new LinkedHashMap<>();
    private int size;

    DeferredRequests(Loop loop) {
        this.loop = loop;
    }

    /** @param again answers {@code reply}, or throws an {@link ApiException} */
    void hold(String id, Reply<?> reply, Runnable again) {
        if (size == MAX_REQUESTS) {
            throw stillEnding(id);
        }
        size++;
        queues.computeIfAbsent(
                        id,
                        key -> new Queue(
                                new ArrayList<>(), loop.schedule(MAX_WAIT_MS, () -> fail(id, stillEnding(id)))))
                .requests
                .add(new Request(again, reply));
    }

    /** Reruns the id's requests in arrival order, so that a busy producer cannot starve the one that replaces it. */
    void release(String id) {
        for (Request request : take(id)) {
            request.reply.survives(request.again);
        }
    }

    void failAll(ApiException reason) {
        List.copyOf(queues.keySet()).forEach(id -> fail(id, reason));
    }

    private void fail(String id, ApiException reason) {
        take(id).forEach(request -> request.reply.fail(reason));
    }

    private List<Request> take(String id) {
        Queue queue = queues.remove(id);
        if (queue == null) {
            return List.of();
        }
        queue.deadline.cancel();
        size -= queue.requests.size();
        return queue.requests;
    }

    private static ApiException stillEnding(String id) {
        return new ApiException(
                ErrorCode.CONCURRENT_TRANSACTIONS,
                ("The last transaction of '%s' is decided, but not yet marked on all its partitions. Retry. If this lasts,"
                                + " one of them has no leader or too few replicas in sync.")
                        .formatted(id));
    }
}
