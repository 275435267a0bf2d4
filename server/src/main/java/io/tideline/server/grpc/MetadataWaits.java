package io.tideline.server.grpc;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.loop.CoalescedTask;
import io.tideline.loop.Loop;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.v1.GetMetadataRequest;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;

/** The metadata requests that are parked until their answer would change (long polls). Any thread may call it. */
final class MetadataWaits {
    private static final long LONGEST_MS = 60_000;

    private final PartitionRouter partitions;
    private final Loop loop;

    // Owned by the loop.
    private final Map<Wait, Loop.Timer> waiting = new LinkedHashMap<>();

    /** One request. Equal requests are still different waits. */
    final class Wait {
        private final GetMetadataRequest request;
        private final Predicate<TopicImage> visible;
        private final Runnable answer;

        private Wait(GetMetadataRequest request, Predicate<TopicImage> visible, Runnable answer) {
            this.visible = visible;
            this.request = request;
            this.answer = answer;
        }

        /** Drops the request, because its caller has gone. */
        void cancel() {
            loop.execute(this::forget);
        }

        private boolean hasChanged(LeaderDigests digests) {
            return digests.of(request, visible) != request.getKnownDigest();
        }

        private void end() {
            forget();
            answer.run();
        }

        private void forget() {
            Loop.Timer timer = waiting.remove(this);
            if (timer != null) {
                timer.cancel();
            }
        }
    }

    MetadataWaits(PartitionRouter partitions, Loop loop) {
        this.partitions = partitions;
        this.loop = loop;
        partitions.onEachView(new CoalescedTask(loop, this::answerChanged)::request);
    }

    /**
     * Runs {@code answer} once the request's digest is out of date, or its time is up.
     *
     * @throws io.tideline.model.ApiException until the broker has joined
     */
    Wait add(GetMetadataRequest request, Predicate<TopicImage> visible, Runnable answer) {
        partitions.view();
        Wait wait = new Wait(request, visible, answer);
        loop.execute(() -> {
            if (wait.hasChanged(new LeaderDigests(partitions.view()))) {
                wait.end();
            } else {
                waiting.put(wait, loop.schedule(Math.min(request.getMaxWaitMs(), LONGEST_MS), wait::end));
            }
        });
        return wait;
    }

    private void answerChanged() {
        MetadataImage view = partitions.view();
        var digests = new LeaderDigests(view);
        waiting.keySet().stream()
                .filter(wait -> wait.hasChanged(digests))
                .toList()
                .forEach(Wait::end);
    }
}
