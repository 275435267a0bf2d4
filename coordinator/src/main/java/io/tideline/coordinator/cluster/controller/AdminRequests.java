package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** The controller's queue of admin requests, served one at a time. Any thread may add; the rest runs on its loop. */
final class AdminRequests {
    private static final int CAPACITY = 1_000;
    private static final long TIMEOUT_MS = 30_000;

    private static final class Waiting {
        final AdminRequest request;
        final Reply<MetadataImage> reply;
        boolean attempted;

        Waiting(AdminRequest request, Reply<MetadataImage> reply) {
            this.request = request;
            this.reply = reply;
        }

        void fail(ApiException failure) {
            reply.fail(attempted ? failure.withOutcomeUnknown() : failure);
        }
    }

    private final Loop loop;
    private final BlockingQueue<Waiting> queue = new ArrayBlockingQueue<>(CAPACITY);

    AdminRequests(Loop loop) {
        this.loop = loop;
    }

    void add(AdminRequest request, Reply<MetadataImage> reply) {
        Waiting waiting = new Waiting(request, reply);
        if (!queue.offer(waiting)) {
            reply.fail(
                    new ApiException(ErrorCode.UNAVAILABLE, CAPACITY + " changes are waiting already. Retry later."));
            return;
        }
        loop.schedule(TIMEOUT_MS, () -> {
            if (queue.remove(waiting)) {
                waiting.fail(new ApiException(
                        ErrorCode.TIMED_OUT, "ZooKeeper did not confirm the change within " + TIMEOUT_MS + " ms."));
            }
        });
    }

    /** Answers the requests that are complete or refused, and returns the writes of the first that is neither. */
    List<StoreWrite> next(MetadataImage view, int defaultMinInSync) {
        for (Waiting waiting = queue.peek(); waiting != null; waiting = queue.peek()) {
            List<StoreWrite> writes;
            try {
                writes = waiting.request.next(view, defaultMinInSync);
            } catch (ApiException refused) {
                queue.remove().reply.fail(refused);
                continue;
            }
            if (!writes.isEmpty()) {
                waiting.attempted = true;
                return writes;
            }
            queue.remove().reply.ok(view);
        }
        return List.of();
    }

    void failAll(ApiException failure) {
        for (Waiting waiting = queue.poll(); waiting != null; waiting = queue.poll()) {
            waiting.fail(failure);
        }
    }

    /** Fails the requests that have written nothing. The others stay, to find out what became of their writes. */
    void failUnattempted(ApiException failure) {
        for (Waiting waiting : List.copyOf(queue)) {
            if (!waiting.attempted && queue.remove(waiting)) {
                waiting.fail(failure);
            }
        }
    }
}
