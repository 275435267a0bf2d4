package io.tideline.server.mirror.sync;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.internal.MirrorPeerRequest;
import io.tideline.internal.MirroredOffset;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.model.TopicNames;
import io.tideline.replication.state.TopicMirror;
import io.tideline.server.access.CallerRights;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceCommits;
import io.tideline.server.mirror.source.SourceCommits.Commit;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.source.SourceOffsets;
import io.tideline.server.routing.CoordinatorRouter;
import io.tideline.server.topic.TopicOperations;
import io.tideline.v1.MirrorPartitionStatus;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The copying of groups' offsets to their coordinators here. {@link OffsetTracker} decides when an offset is safe to send,
 * and the coordinator whether it replaces the group's own.
 */
final class OffsetSync {
    /** The offsets of one group in a request become one batch of the offsets topic. */
    private static final int REQUEST_BYTES = 256 << 10;

    enum Extent {
        CHANGES,
        /** Repeats what has not changed, which may have expired here. */
        ALL,
        /** As {@link #ALL}, for a promotion: whatever has to wait is a trouble. */
        EXACT
    }

    private record Key(String group, TopicId copy, int partition) {}

    private record Delivery(MirroredOffset offset, Runnable onStored) {}

    private final String mirror;
    private final SourceCluster source;
    private final MirrorTarget target;
    private final LongSupplier serials;
    /** It is fixed at the start, so that a deposed controller cannot pass for its successor. */
    private final int controllerEpoch;

    private Map<Key, OffsetTracker> trackers = new HashMap<>();

    /** @param serials rises for as long as this broker runs */
    OffsetSync(String mirror, SourceCluster source, MirrorTarget target, LongSupplier serials) {
        this.mirror = mirror;
        this.source = source;
        this.target = target;
        this.serials = serials;
        this.controllerEpoch = target.view().controllerNode().epoch();
    }

    /** @param metadata read after the groups, so that a topic that still has its id is the one that they consumed */
    CompletableFuture<Void> copy(GroupSnapshot groups, SourceMetadata metadata, Extent extent, Troubles troubles) {
        groups.denial().ifPresent(troubles::add);
        Map<String, TopicImage> copies = new TreeMap<>();
        for (TopicImage topic : target.view().topicsOf(mirror)) {
            SourceMetadata.Topic original = metadata.topics().get(topic.name());
            if (original != null && topic.mirror().equals(Optional.of(new TopicMirror(mirror, original.id(), false)))) {
                copies.put(topic.name(), topic);
            }
        }
        if (groups.consuming(copies.keySet()).isEmpty()) {
            trackers.clear();
            return LoopFutures.done();
        }
        return createOffsetsTopic()
                .thenCompose(created -> sourceEnds(copies.keySet(), metadata, extent))
                .thenCompose(ends -> target.progress(mirror)
                        .thenCompose(progress ->
                                deliver(new Choice(copies, progress, ends, extent, troubles).among(groups), troubles)));
    }

    /** Whether the group's coordinator here has been given all of these offsets that are in topics being copied. */
    boolean hasDelivered(String group, SourceCommits commits) {
        return Stream.concat(commits.offsets().keySet().stream(), commits.unstable().stream())
                .allMatch(partition -> {
                    TopicImage copy = target.view().topics().get(partition.topic());
                    if (copy == null
                            || copy.mirror()
                                    .filter(link -> link.name().equals(mirror) && !link.promoted())
                                    .isEmpty()) {
                        return true;
                    }
                    OffsetTracker tracker = trackers.get(new Key(group, copy.id(), partition.partition()));
                    Commit commit = commits.offsets().get(partition);
                    return tracker != null && commit != null && tracker.isDelivered(commit);
                });
    }

    private CompletableFuture<Map<PartitionName, SourceOffsets>> sourceEnds(
            Set<String> topics, SourceMetadata metadata, Extent extent) {
        if (extent != Extent.EXACT) {
            return CompletableFuture.completedFuture(Map.of());
        }
        List<PartitionName> partitions = metadata.topics().values().stream()
                .filter(topic -> topics.contains(topic.name()))
                .flatMap(topic -> topic.partitionNames().stream())
                .toList();
        return target.futures().call(reply -> source.offsets(partitions, reply));
    }

    private CompletableFuture<Void> deliver(List<Delivery> deliveries, Troubles troubles) {
        TopicImage topic = target.view().topic(TopicNames.OFFSETS);
        Map<Integer, List<Delivery>> byCoordinator = new TreeMap<>();
        for (Delivery delivery : deliveries) {
            topic.partitions()
                    .get(CoordinatorRouter.partitionOf(
                            delivery.offset().getGroup(), topic.partitions().size()))
                    .leader()
                    .ifPresentOrElse(
                            leader -> byCoordinator
                                    .computeIfAbsent(leader, broker -> new ArrayList<>())
                                    .add(delivery),
                            () -> report(delivery, "It has no coordinator.", troubles));
        }
        return LoopFutures.all(
                byCoordinator.entrySet().stream().map(led -> send(led.getKey(), led.getValue(), troubles)));
    }

    private CompletableFuture<?> createOffsetsTopic() {
        if (target.view().topics().containsKey(TopicNames.OFFSETS)) {
            return LoopFutures.done();
        }
        var topics = new TopicOperations(target.controller(), target.config(), target.random(), CallerRights.UNCHECKED);
        return target.futures()
                .<MetadataImage>call(
                        reply -> topics.create(TopicOperations.NewTopic.withDefaults(TopicNames.OFFSETS), reply));
    }

    /** Sends one request after another, and gives up on the rest when one fails as a whole. */
    private CompletableFuture<Void> send(int broker, List<Delivery> deliveries, Troubles troubles) {
        var store = MirrorPeerRequest.StoreOffsets.newBuilder()
                .setControllerEpoch(controllerEpoch)
                .setSerial(serials.getAsLong());
        for (int bytes = 0; bytes < REQUEST_BYTES && store.getOffsetsCount() < deliveries.size(); ) {
            MirroredOffset offset = deliveries.get(store.getOffsetsCount()).offset();
            store.addOffsets(offset);
            bytes += offset.getSerializedSize();
        }
        int count = store.getOffsetsCount();
        CompletableFuture<Void> sent = target.ask(
                        broker, MirrorPeerRequest.newBuilder().setMirror(mirror).setStoreOffsets(store))
                .thenCompose(response -> {
                    for (Delivery delivery : deliveries.subList(0, count)) {
                        io.tideline.v1.Error refusal = response.getRefusedGroupsMap()
                                .get(delivery.offset().getGroup());
                        if (refusal == null) {
                            delivery.onStored().run();
                        } else {
                            report(delivery, refusal.getMessage(), troubles);
                        }
                    }
                    return count == deliveries.size()
                            ? LoopFutures.done()
                            : send(broker, deliveries.subList(count, deliveries.size()), troubles);
                });
        return LoopFutures.reporting(
                sent, failure -> deliveries.forEach(delivery -> report(delivery, failure.getMessage(), troubles)));
    }

    private static void report(Delivery delivery, String why, Troubles troubles) {
        troubles.add(
                delivery.offset().getTopic(),
                "The offsets of group '%s' have not been stored here yet. %s"
                        .formatted(delivery.offset().getGroup(), why));
    }

    /** One round's choice of the offsets to send. */
    private final class Choice {
        private final Map<String, TopicImage> copies;
        private final Map<PartitionName, MirrorPartitionStatus> progress;
        private final Map<PartitionName, SourceOffsets> sourceEnds;
        private final Extent extent;
        private final Troubles troubles;
        private final Map<Key, OffsetTracker> seen = new HashMap<>();
        private final List<Delivery> chosen = new ArrayList<>();

        Choice(
                Map<String, TopicImage> copies,
                Map<PartitionName, MirrorPartitionStatus> progress,
                Map<PartitionName, SourceOffsets> sourceEnds,
                Extent extent,
                Troubles troubles) {
            this.copies = copies;
            this.progress = progress;
            this.sourceEnds = sourceEnds;
            this.extent = extent;
            this.troubles = troubles;
        }

        List<Delivery> among(GroupSnapshot groups) {
            groups.commits().forEach((group, commits) -> {
                var partitions = new TreeSet<>(
                        Comparator.comparing(PartitionName::topic).thenComparingInt(PartitionName::partition));
                partitions.addAll(commits.offsets().keySet());
                partitions.addAll(commits.unstable());
                for (PartitionName partition : partitions) {
                    TopicImage copy = copies.get(partition.topic());
                    if (copy != null && copy.hasPartition(partition.partition())) {
                        consider(group, copy, partition, commits.offsets().get(partition));
                    }
                }
            });
            trackers = seen;
            return chosen;
        }

        /** @param latest null while a transaction is committing another */
        private void consider(String group, TopicImage copy, PartitionName partition, @Nullable Commit latest) {
            var key = new Key(group, copy.id(), partition.partition());
            OffsetTracker tracker = Objects.requireNonNullElseGet(trackers.get(key), OffsetTracker::new);
            seen.put(key, tracker);
            MirrorPartitionStatus status = progress.get(partition);
            // After a stop, the source's offsets may stand for other records than those of the copy.
            if (latest == null || status == null || status.getState() != MirrorPartitionStatus.State.STATE_COPYING) {
                if (extent == Extent.EXACT) {
                    troubles.add(
                            partition.topic(),
                            latest == null
                                    ? "Group '%s' has an offset of %s in an open transaction at the source."
                                            .formatted(group, partition)
                                    : "The offset of group '%s' waits for %s, which is not copying."
                                            .formatted(group, partition));
                }
                return;
            }
            int leaderEpoch = copy.partitions().get(partition.partition()).leaderEpoch();
            Optional<Commit> safe = tracker.choose(latest, status.getCopiedOffset(), leaderEpoch);
            if (extent == Extent.EXACT && !safe.equals(Optional.of(latest))) {
                // Once the copy is complete, an offset that it has not reached is as wrong at the source as it will be
                // here.
                SourceOffsets end = sourceEnds.get(partition);
                if (end != null && end.highWatermark() == status.getCopiedOffset()) {
                    safe = Optional.of(latest);
                } else {
                    troubles.add(
                            partition.topic(),
                            "The copy of %s has not reached offset %d of group '%s'."
                                    .formatted(partition, latest.offset(), group));
                }
            }
            safe.filter(commit -> extent != Extent.CHANGES || !tracker.isDelivered(commit))
                    .ifPresent(commit -> {
                        var offset = MirroredOffset.newBuilder()
                                .setGroup(group)
                                .setTopic(copy.name())
                                .setTopicId(copy.id().toString())
                                .setPartition(partition.partition())
                                .setOffset(commit.offset())
                                .setMetadata(commit.metadata());
                        if (commit.leaderEpoch() >= 0 && commit.leaderEpoch() < leaderEpoch) {
                            offset.setLeaderEpoch(commit.leaderEpoch());
                        }
                        chosen.add(new Delivery(offset.build(), () -> tracker.onDelivered(commit)));
                    });
        }
    }
}
