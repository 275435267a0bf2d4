package io.tideline.client.internal.cluster;

import io.tideline.model.Address;
import io.tideline.v1.GetMetadataRequest;
import io.tideline.v1.GetMetadataResponse;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A long poll for metadata, kept open at two brokers, each of which answers when a leader changes. It uses two because
 * the change may be that one of them has died or frozen. It is confined to the event loop.
 */
final class LeaderWatch {
    private static final int BROKERS_TO_ASK = 2;
    private static final Duration WAIT = Duration.ofSeconds(60);

    /** The least time from one request to the next, unless the first reported a change. */
    private static final long SPACING_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private record Poll(Address address, long digest, long sentAt, CompletableFuture<GetMetadataResponse> answer) {}

    private final ClusterConnection cluster;
    private final Consumer<GetMetadataResponse> onChange;
    private final Map<Address, Poll> waiting = new HashMap<>();
    private Set<String> topics = Set.of();

    LeaderWatch(ClusterConnection cluster, Consumer<GetMetadataResponse> onChange) {
        this.cluster = cluster;
        this.onChange = onChange;
    }

    /** Watches these topics and no others, for what has changed since the answer that had this digest. */
    void watch(Set<String> wanted, long digest) {
        List<Address> live = cluster.book().liveCandidates();
        boolean sameTopics = topics.equals(wanted);
        topics = Set.copyOf(wanted);
        for (Address address : List.copyOf(waiting.keySet())) {
            if (!sameTopics || !live.contains(address)) {
                Objects.requireNonNull(waiting.remove(address)).answer.cancel(false);
            }
        }
        for (Address address : live) {
            if (!topics.isEmpty() && waiting.size() < BROKERS_TO_ASK && !waiting.containsKey(address)) {
                ask(address, digest);
            }
        }
    }

    void close() {
        watch(Set.of(), 0);
    }

    private void ask(Address address, long digest) {
        var request = GetMetadataRequest.newBuilder()
                .addAllTopics(topics)
                .setKnownDigest(digest)
                .setMaxWaitMs((int) WAIT.toMillis())
                .build();
        var poll = new Poll(address, digest, System.nanoTime(), cluster.awaitMetadata(address, request));
        waiting.put(address, poll);
        poll.answer.whenComplete((metadata, error) -> cluster.post(() -> onEnded(poll, metadata)));
    }

    private void onEnded(Poll poll, @Nullable GetMetadataResponse metadata) {
        if (!poll.equals(waiting.get(poll.address))) {
            return;
        }
        if (metadata != null && metadata.getDigest() != poll.digest) {
            // Each broker is sent the digest of its own last response, so one with stale metadata does not answer at
            // once.
            ask(poll.address, metadata.getDigest());
            onChange.accept(metadata);
            return;
        }
        Runnable replace = () -> {
            if (waiting.remove(poll.address, poll)) {
                watch(topics, poll.digest);
            }
        };
        cluster.loop().schedule(replace, poll.sentAt + SPACING_NANOS - System.nanoTime(), TimeUnit.NANOSECONDS);
    }
}
