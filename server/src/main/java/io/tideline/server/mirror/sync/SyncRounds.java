package io.tideline.server.mirror.sync;

import io.tideline.coordinator.cluster.image.MirrorDefinition;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceConfig;
import io.tideline.server.mirror.source.SourceGroup;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.sync.OffsetSync.Extent;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.MirrorGroup;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The rounds in which the controller copies all but the records of one mirror. One follows another, so none can undo a
 * later one, and the last copy for a promotion is simply a round. It belongs to the target's loop.
 */
final class SyncRounds {
    private static final Logger LOG = LoggerFactory.getLogger(SyncRounds.class);
    private static final long MIN_PAUSE_MS = 1_000;
    /** A round that takes long, as on a large source, is followed by a longer pause, up to this. */
    private static final long MAX_PAUSE_MS = 5_000;

    private static final long SETTINGS_INTERVAL_MS = 5_000;
    private static final long ALL_OFFSETS_INTERVAL_MS = 60_000;
    private static final int MAX_WAITING_PROMOTIONS = 16;

    private record FinalCopy(Set<String> topics, Reply<List<String>> reply) {}

    private final MirrorDefinition definition;
    private final SourceCluster source;
    private final MirrorTarget target;
    private final TopicSync topics;
    private final AclSync acls;
    private final OffsetSync offsets;
    private final List<FinalCopy> waiting = new ArrayList<>();
    private Loop.Timer nextRound = () -> {};
    private boolean running;
    private boolean stopped;
    private long settingsDueMs;
    private long allOffsetsDueMs;
    private List<String> lastTroubles = List.of();
    private volatile SyncStatus status = SyncStatus.NONE;

    /** @throws ApiException if the stored definition cannot be used */
    SyncRounds(
            MirrorDefinition definition, SourceCluster.Connector sources, MirrorTarget target, LongSupplier serials) {
        var selection = new TopicSelection(definition.topics());
        this.definition = definition;
        this.source = sources.open(new SourceConfig(definition.bootstrap(), definition.clientSettings()));
        this.target = target;
        this.topics = new TopicSync(definition.name(), selection, source, target);
        this.acls = new AclSync(definition, selection, source, target);
        this.offsets = new OffsetSync(definition.name(), source, target, serials);
        this.settingsDueMs = target.nowMs();
        this.allOffsetsDueMs = target.nowMs();
    }

    /** Whether this is still the mirror, promoted or not. */
    boolean serves(@Nullable MirrorDefinition stored) {
        return stored != null && stored.asPromoted().equals(definition.asPromoted());
    }

    /** Any thread may call it. */
    SyncStatus status() {
        return status;
    }

    void finalCopy(Set<String> names, Reply<List<String>> reply) {
        if (waiting.size() >= MAX_WAITING_PROMOTIONS) {
            reply.fail(new ApiException(ErrorCode.UNAVAILABLE, "Too many promotions are waiting. Retry."));
            return;
        }
        waiting.add(new FinalCopy(names, reply));
        if (!running) {
            startRound();
        }
    }

    void stop() {
        stopped = true;
        nextRound.cancel();
        source.close();
        waiting.forEach(copy -> copy.reply().fail(stoppedFailure()));
        waiting.clear();
    }

    void startRound() {
        nextRound.cancel();
        running = true;
        List<FinalCopy> served = List.copyOf(waiting);
        waiting.clear();
        long startMs = target.nowMs();
        var troubles = new Troubles();
        Runnable end = () -> endRound(served, troubles, target.nowMs() - startMs);
        target.futures().run(() -> round(!served.isEmpty(), troubles), Reply.of(done -> end.run(), failure -> {
            troubles.add(failure.getMessage());
            end.run();
        }));
    }

    /** A step that fails holds up no other, unless the source cannot be told from another cluster. */
    private CompletableFuture<Boolean> round(boolean exact, Troubles troubles) {
        CompletableFuture<GroupSnapshot> groups = GroupSnapshot.read(source, target.futures());
        return groups.handle((read, failure) -> true)
                .thenCompose(read -> target.futures().call(source::metadata))
                .thenCompose(metadata -> {
                    if (!metadata.clusterId().equals(definition.sourceClusterId())) {
                        throw new ApiException(
                                ErrorCode.INVALID_REQUEST,
                                "The source's addresses now lead to the cluster %s, and not to %s. Nothing is copied."
                                        .formatted(metadata.clusterId(), definition.sourceClusterId()));
                    }
                    return copyTopicsAndAcls(metadata, exact, troubles)
                            .thenCompose(done -> step(
                                    "Group offsets",
                                    groups.thenCompose(read -> copyOffsets(read, metadata, exact, troubles)),
                                    troubles));
                })
                .thenApply(done -> true);
    }

    private CompletableFuture<Void> copyTopicsAndAcls(SourceMetadata metadata, boolean exact, Troubles troubles) {
        if (!isCopying()) {
            return LoopFutures.done();
        }
        boolean all = exact || target.nowMs() - settingsDueMs >= 0;
        var own = new Troubles();
        Set<String> coming = topics.withoutCopy(metadata);
        // A copy is created only once its ACLs are here, or it could be read by those whom the source denies it.
        CompletableFuture<Void> guarded =
                all || !coming.isEmpty() ? step("ACLs", acls.copy(coming), own) : LoopFutures.done();
        return guarded.thenCompose(done -> isCopying()
                        ? step("Topics", topics.copy(metadata, own.isEmpty() ? coming : Set.of(), all, own), own)
                        : LoopFutures.done())
                .thenRun(() -> {
                    troubles.addAll(own);
                    // What has failed stays due, so that the status keeps telling of it.
                    if (all) {
                        settingsDueMs = target.nowMs() + (own.isEmpty() ? SETTINGS_INTERVAL_MS : 0);
                    }
                });
    }

    private CompletableFuture<Void> copyOffsets(
            GroupSnapshot groups, SourceMetadata metadata, boolean exact, Troubles troubles) {
        if (exact) {
            // A coordinator that is moving may be listed by neither broker for a moment.
            Set<String> listed = groups.groups().stream().map(SourceGroup::id).collect(Collectors.toSet());
            status.groups().stream()
                    .filter(group -> !listed.contains(group.getId()))
                    .forEach(group -> troubles.add(
                            "The source has only just ceased to list group '%s'.".formatted(group.getId())));
        }
        publishGroups(groups);
        if (!isCopying()) {
            return LoopFutures.done();
        }
        Extent extent = exact ? Extent.EXACT : Extent.CHANGES;
        if (!exact && target.nowMs() - allOffsetsDueMs >= 0) {
            extent = Extent.ALL;
            allOffsetsDueMs = target.nowMs() + ALL_OFFSETS_INTERVAL_MS;
        }
        return offsets.copy(groups, metadata, extent, troubles).thenRun(() -> publishGroups(groups));
    }

    /** A group that has left the source stays active until its last offsets are here, so that it is not started too early. */
    private void publishGroups(GroupSnapshot groups) {
        Set<String> names = target.view().topicsOf(definition.name()).stream()
                .map(TopicImage::name)
                .collect(Collectors.toSet());
        Set<String> leaving = status.groups().stream()
                .filter(MirrorGroup::getActiveAtSource)
                .map(MirrorGroup::getId)
                .filter(id -> groups.commits().containsKey(id)
                        && !offsets.hasDelivered(id, groups.commits().get(id)))
                .collect(Collectors.toSet());
        List<MirrorGroup> shown = groups.consuming(names).stream()
                .map(group -> leaving.contains(group.getId())
                        ? group.toBuilder().setActiveAtSource(true).build()
                        : group)
                .toList();
        status = new SyncStatus(shown, status.problems(), status.complete());
    }

    private void endRound(List<FinalCopy> served, Troubles troubles, long tookMs) {
        running = false;
        if (stopped) {
            served.forEach(copy -> copy.reply().fail(stoppedFailure()));
            return;
        }
        if (!serves(target.view().mirrors().get(definition.name()))) {
            troubles.add("The mirror has been deleted.");
        }
        publish(troubles.about(topic -> true));
        if (waiting.isEmpty()) {
            long pauseMs = isCopying() ? Math.max(MIN_PAUSE_MS, Math.min(MAX_PAUSE_MS, 2 * tookMs)) : MAX_PAUSE_MS;
            nextRound = target.futures().loop().schedule(pauseMs, this::startRound);
        } else {
            startRound();
        }
        served.forEach(copy -> copy.reply().ok(troubles.about(copy.topics()::contains)));
    }

    /**
     * A trouble is published once two rounds in a row have had it, since any failover causes passing ones. A promoted
     * mirror has none, as its source may be gone for good.
     */
    private void publish(List<String> troubles) {
        if (!isCopying()) {
            status = new SyncStatus(troubles.isEmpty() ? status.groups() : List.of(), List.of(), true);
            return;
        }
        List<String> ofAcls = acls.problem().stream().toList();
        List<String> problems = new ArrayList<>(ofAcls);
        problems.addAll(lastTroubles.isEmpty() ? List.of() : troubles);
        // A denial may stay for good, and must not keep the first of the other problems out of the log.
        if (ofAcls.containsAll(status.problems()) && !status.problems().containsAll(problems)) {
            LOG.warn("Mirror '{}' is not copying everything: {}", definition.name(), String.join(" ", problems));
        }
        lastTroubles = troubles;
        status = new SyncStatus(status.groups(), List.copyOf(problems), status.complete() || troubles.isEmpty());
    }

    private boolean isCopying() {
        return !stopped && definition.equals(target.view().mirrors().get(definition.name())) && !definition.promoted();
    }

    private static CompletableFuture<Void> step(String subject, CompletableFuture<?> step, Troubles troubles) {
        return LoopFutures.reporting(
                step, failure -> troubles.add(subject + " are not being copied. " + failure.getMessage()));
    }

    private static ApiException stoppedFailure() {
        return new ApiException(ErrorCode.NOT_CONTROLLER, "The controller has changed, or the mirror has. Retry.");
    }
}
