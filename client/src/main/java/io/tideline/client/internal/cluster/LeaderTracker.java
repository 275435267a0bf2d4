package io.tideline.client.internal.cluster;

import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.GetMetadataRequest;
import io.tideline.v1.GetMetadataResponse;
import io.tideline.v1.Leader;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The metadata updater, which keeps a {@link LeaderCache} fresh on the event loop. A {@link LeaderWatch} reports
 * changes as they happen. Callers that cannot make progress also request a refresh, and repeat it until they can.
 */
public final class LeaderTracker {
    public interface Listener {
        /** Called when the metadata has changed, or a refresh has ended, successfully or not. */
        void onRefreshed();

        /** Called when retrying cannot help this topic, which is then no longer tracked. */
        void onTopicFailed(String topic, ApiException failure);
    }

    private static final long QUIET_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final ClusterConnection cluster;
    private final Listener listener;
    private final LeaderWatch watch;
    private final LeaderCache table = new LeaderCache();
    private final Set<String> topics = new HashSet<>();
    private final Backoff backoff = new Backoff();
    private long lastEndedAt = System.nanoTime() - QUIET_NANOS;
    private @Nullable ApiException lastFailure;
    private boolean busy;
    private boolean wanted;
    private boolean closed;

    public LeaderTracker(ClusterConnection cluster, Listener listener) {
        this.cluster = cluster;
        this.listener = listener;
        this.watch = new LeaderWatch(cluster, this::onChange);
    }

    public LeaderCache table() {
        return table;
    }

    /** Starts tracking this topic, and requests a refresh. */
    public void refresh(String topic) {
        topics.add(topic);
        refresh();
    }

    /** Requests metadata: at once after a quiet period, then with backoff. Calls in the meantime share one request. */
    public void refresh() {
        wanted = true;
        if (busy || closed) {
            return;
        }
        busy = true;
        boolean quiet = System.nanoTime() - lastEndedAt >= QUIET_NANOS;
        if (quiet) {
            backoff.reset();
        }
        cluster.loop().schedule(this::ask, quiet ? 0 : backoff.nextNanos(), TimeUnit.NANOSECONDS);
    }

    /** Handles a broker's error. Returns true if it named a newer leader, which is worth trying at once. */
    public boolean onRefusal(PartitionName partition, ApiException failure) {
        Leader hint = failure.leader();
        if (hint != null && table.hint(partition, hint, System.nanoTime())) {
            return true;
        }
        refresh(partition.topic());
        return false;
    }

    /** Why the table has no leader for this partition. */
    public ApiException whyNoLeader(PartitionName partition) {
        return lastFailure == null && table.partitionCount(partition.topic()) > 0
                ? ClientErrors.noLeader(partition)
                : whyUnknown(partition.topic());
    }

    public ApiException whyUnknown(String topic) {
        return lastFailure != null
                ? lastFailure
                : new ApiException(ErrorCode.UNAVAILABLE, "No broker has described topic '" + topic + "' yet.");
    }

    public void close() {
        closed = true;
        watch.close();
    }

    private void ask() {
        wanted = false;
        cluster.metadata(GetMetadataRequest.newBuilder().addAllTopics(topics).build())
                .whenComplete((metadata, error) -> cluster.post(() -> onAnswer(metadata, error)));
    }

    private void onAnswer(GetMetadataResponse metadata, @Nullable Throwable error) {
        if (closed) {
            return;
        }
        lastEndedAt = System.nanoTime();
        lastFailure = error == null ? null : ClientErrors.from(error);
        if (error == null) {
            learn(metadata);
        }
        cluster.fatalError().ifPresent(failure -> List.copyOf(topics).forEach(topic -> fail(topic, failure)));
        listener.onRefreshed();
        busy = false;
        if (wanted || table.hasUnconfirmed()) {
            refresh();
        }
    }

    private void onChange(GetMetadataResponse metadata) {
        learn(metadata);
        listener.onRefreshed();
        if (table.hasUnconfirmed()) {
            refresh();
        }
    }

    private void learn(GetMetadataResponse metadata) {
        long now = System.nanoTime();
        for (var topic : metadata.getTopicsList()) {
            table.update(topic, now).ifPresent(failure -> fail(topic.getName(), failure));
        }
        watch.watch(topics, metadata.getDigest());
    }

    private void fail(String topic, ApiException failure) {
        topics.remove(topic);
        table.forget(topic);
        listener.onTopicFailed(topic, failure);
    }
}
