package io.tideline.coordinator.transaction;

import com.google.common.collect.Lists;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.internal.MarkerOrder;
import io.tideline.internal.WriteMarkersRequest;
import io.tideline.internal.WriteMarkersResponse;
import io.tideline.loop.CoalescedTask;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.state.PartitionState;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The sender of transaction markers for all this broker's coordinators, like Kafka's
 * {@code TransactionMarkerChannelManager}. Markers that become ready for one leader together go as one request. The
 * queue is bounded: it has one entry per partition of a decided transaction, and an id has at most one such
 * transaction.
 */
public final class MarkerSender implements MarkerChannel {
    private static final Logger LOG = LoggerFactory.getLogger(MarkerSender.class);
    private static final int MAX_PER_REQUEST = 1_000;
    private static final long FIRST_PAUSE_MS = 2;
    private static final long LONGEST_PAUSE_MS = 250;

    private final int brokerId;
    private final TransactionNetwork network;
    private final Loop loop;
    private final CoalescedTask send;
    private final CoalescedTask reroute;
    private final Set<PendingMarker> unfinished = new LinkedHashSet<>();
    private final Set<PendingMarker> due = new LinkedHashSet<>();
    private volatile @Nullable MetadataImage view;

    public MarkerSender(int brokerId, TransactionNetwork network, Loop loop) {
        this.brokerId = brokerId;
        this.network = network;
        this.loop = loop;
        this.send = new CoalescedTask(loop, this::send);
        this.reroute = new CoalescedTask(loop, this::reroute);
    }

    /**
     * Takes new metadata. Call it before that metadata makes this broker a coordinator, so that a topic which it lacks
     * is a deleted one, and never one that is too new.
     */
    public void onView(MetadataImage next) {
        view = next;
        reroute.request();
    }

    @Override
    public Delivery write(Decision decision, List<PartitionName> partitions, Runnable onDone) {
        Job job = new Job(decision, partitions, onDone);
        loop.execute(job::start);
        return () -> loop.execute(job::cancel);
    }

    private void reroute() {
        MetadataImage current = Objects.requireNonNull(view);
        for (PendingMarker marker : unfinished) {
            Attempt attempt = marker.attempt;
            if (attempt == null || !marker.routeIn(current).equals(Optional.of(attempt.route))) {
                marker.sendSoon();
            }
        }
    }

    private void send() {
        MetadataImage current = Objects.requireNonNull(view);
        Map<Integer, List<Attempt>> byLeader = new LinkedHashMap<>();
        List<PendingMarker> markers = List.copyOf(due);
        due.clear();
        for (PendingMarker marker : markers) {
            if (marker.stateIn(current).isEmpty()) {
                marker.finish();
                continue;
            }
            marker.routeIn(current).ifPresent(route -> {
                Attempt attempt = new Attempt(marker, route);
                marker.attempt = attempt;
                byLeader.computeIfAbsent(route.leader(), leader -> new ArrayList<>())
                        .add(attempt);
            });
        }
        for (List<Attempt> attempts : byLeader.values()) {
            Lists.partition(attempts, MAX_PER_REQUEST).forEach(part -> send(part, current));
        }
    }

    private void send(List<Attempt> attempts, MetadataImage current) {
        LeaderRoute route = attempts.get(0).route;
        var request = WriteMarkersRequest.newBuilder().setEnvelope(route.envelope(current));
        attempts.forEach(attempt -> request.addMarkers(attempt.order()));
        network.writeMarkers(
                route.nextHop(current),
                request.build(),
                Reply.of(
                        response -> loop.execute(() -> onResponse(attempts, response)),
                        failure -> loop.execute(() -> attempts.forEach(attempt -> attempt.fail(failure)))));
    }

    private static void onResponse(List<Attempt> attempts, WriteMarkersResponse response) {
        for (int i = 0; i < attempts.size(); i++) {
            io.tideline.v1.Error error = response.getErrorsMap().get(i);
            // A partition that has seen a higher producer epoch has no transaction of this epoch left open.
            if (error == null || error.getCode() == ErrorCode.STALE_PRODUCER_EPOCH) {
                attempts.get(i).succeed();
            } else {
                attempts.get(i).fail(new ApiException(error));
            }
        }
    }

    /** One transaction's markers. */
    private final class Job {
        final Decision decision;
        final List<PendingMarker> markers;
        final Runnable onDone;
        int missing;

        Job(Decision decision, List<PartitionName> partitions, Runnable onDone) {
            this.decision = decision;
            this.markers = partitions.stream()
                    .map(name -> new PendingMarker(this, name))
                    .toList();
            this.onDone = onDone;
            this.missing = markers.size();
        }

        void start() {
            unfinished.addAll(markers);
            markers.forEach(PendingMarker::sendSoon);
        }

        void cancel() {
            markers.forEach(PendingMarker::drop);
        }
    }

    /** A marker for one partition. With no attempt in flight, it is about to be sent or waits for a leader. */
    private final class PendingMarker {
        final Job job;
        final PartitionName partition;
        long pauseMs = FIRST_PAUSE_MS;

        @Nullable
        Attempt attempt;

        PendingMarker(Job job, PartitionName partition) {
            this.job = job;
            this.partition = partition;
        }

        Optional<PartitionState> stateIn(MetadataImage current) {
            return Optional.ofNullable(current.topics().get(partition.topic()))
                    .map(TopicImage::partitions)
                    .filter(all -> partition.partition() < all.size())
                    .map(all -> all.get(partition.partition()));
        }

        Optional<LeaderRoute> routeIn(MetadataImage current) {
            return stateIn(current).flatMap(state -> LeaderRoute.to(state, brokerId, current));
        }

        void sendSoon() {
            attempt = null;
            due.add(this);
            send.request();
        }

        void finish() {
            drop();
            if (--job.missing == 0) {
                job.onDone.run();
            }
        }

        void drop() {
            attempt = null;
            unfinished.remove(this);
            due.remove(this);
        }
    }

    /**
     * One send of a marker. Only the latest attempt's response counts, as that leader will know of the earlier ones.
     */
    private final class Attempt {
        final PendingMarker marker;
        final LeaderRoute route;

        Attempt(PendingMarker marker, LeaderRoute route) {
            this.marker = marker;
            this.route = route;
        }

        MarkerOrder order() {
            Decision decision = marker.job.decision;
            return MarkerOrder.newBuilder()
                    .setTopic(marker.partition.topic())
                    .setPartition(marker.partition.partition())
                    .setLeaderEpoch(route.leaderEpoch())
                    .setProducerId(decision.producer().producerId())
                    .setProducerEpoch(decision.producer().epoch())
                    .setCommit(decision.commit())
                    .setBumpsEpoch(decision.protocol() == TransactionVersion.V2)
                    .setCoordinatorEpoch(decision.coordinatorEpoch())
                    .setSerial(decision.serial())
                    .setFlush(decision.flush())
                    .build();
        }

        void succeed() {
            ifLatest(marker::finish);
        }

        void fail(ApiException failure) {
            ifLatest(() -> {
                LOG.debug("A marker for {} will be sent again: {}", marker.partition, failure.getMessage());
                loop.schedule(marker.pauseMs, () -> ifLatest(marker::sendSoon));
                marker.pauseMs = Math.min(2 * marker.pauseMs, LONGEST_PAUSE_MS);
            });
        }

        private void ifLatest(Runnable step) {
            if (equals(marker.attempt)) {
                step.run();
            }
        }
    }
}
