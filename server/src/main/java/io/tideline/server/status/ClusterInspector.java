package io.tideline.server.status;

import io.tideline.coordinator.cluster.controller.ReassignmentPlanner;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.internal.Incident;
import io.tideline.internal.PartitionMove;
import io.tideline.internal.PlanMovesRequest;
import io.tideline.internal.SurveyResponse;
import io.tideline.log.manager.DirectoryUsage;
import io.tideline.log.manager.LogManager;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.leader.Leader;
import io.tideline.replication.state.PartitionState;
import io.tideline.server.platform.Platform;
import io.tideline.server.routing.FanIn;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The service that answers an operator's queries about the whole cluster, off the loops. Any thread may call it. */
public final class ClusterInspector {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterInspector.class);
    private static final int QUESTIONS_AT_ONCE = 8;
    private static final int INCIDENTS_IN_SURVEY = 10;

    private final int brokerId;
    private final PartitionRouter partitions;
    private final LogManager logs;
    private final IncidentLog incidents;
    private final MirrorHealth mirrors;
    private final Supplier<String> zooKeeperTrouble;
    private final Executor blocking;
    private final Semaphore room = new Semaphore(QUESTIONS_AT_ONCE);

    public ClusterInspector(
            int brokerId,
            PartitionRouter partitions,
            Platform platform,
            IncidentLog incidents,
            MirrorHealth mirrors,
            Supplier<String> zooKeeperTrouble) {
        this.incidents = incidents;
        this.mirrors = mirrors;
        this.brokerId = brokerId;
        this.partitions = partitions;
        this.logs = platform.logs();
        this.zooKeeperTrouble = zooKeeperTrouble;
        this.blocking = platform.threads().coldReads();
    }

    public void describeHealth(Reply<SurveyResponse> reply) {
        withView(reply, view -> {
            SurveyResponse.Builder health = ClusterHealthSummary.of(view).toBuilder()
                    .setAnsweredBy(brokerId)
                    .setZookeeperTrouble(zooKeeperTrouble.get());
            for (String mirror : view.mirrors().keySet()) {
                mirrors.problemsOf(mirror)
                        .forEach(problem -> health.addMirrorProblems("Mirror " + mirror + ": " + problem));
            }
            List<DirectoryUsage> directories = logs.usage();
            List<Incident> own = incidents.in(directories, view);
            health.setIncidentCount(own.size())
                    .addAllIncidents(own.stream()
                            .sorted(Comparator.comparing(Incident::getKind).reversed())
                            .limit(INCIDENTS_IN_SURVEY)
                            .toList());
            for (DirectoryUsage directory : directories) {
                if (directory.space().isEmpty()) {
                    health.addDiskTroubles(directory.path() + " has failed");
                } else if (!directory.hasRoom()) {
                    health.addDiskTroubles(directory.path() + " is nearly full");
                }
            }
            FanIn.<PartitionName, Long>all(
                    List.copyOf(moving(view, (name, state) -> state.isLedBy(brokerId))
                            .keySet()),
                    // A partition whose leader has just changed is counted by the new leader.
                    (name, found) ->
                            partitions.ask(name, Leader::bytesToMove, Reply.of(found, gone -> found.accept(0L))),
                    bytes -> reply.ok(health.setBytesToMove(
                                    bytes.stream().mapToLong(Long::longValue).sum())
                            .build()));
        });
    }

    public void clearIncidents(Reply<MetadataImage> reply) {
        withView(reply, view -> {
            try {
                incidents.clear(view);
                reply.ok(view);
            } catch (IOException e) {
                reply.fail(new ApiException(
                        ErrorCode.STORAGE_FAILURE,
                        "Broker %d could not mark its folders as cleared: %s".formatted(brokerId, e)));
            }
        });
    }

    public void plan(PlanMovesRequest request, Reply<List<PartitionMove>> reply) {
        withView(reply, view -> {
            List<PartitionMove> moves = new ArrayList<>();
            targetsFor(request, view)
                    .forEach((name, target) -> moves.add(PartitionMove.newBuilder()
                            .setTopic(name.topic())
                            .setPartition(name.partition())
                            .addAllFrom(view.partition(name).restingReplicas())
                            .addAllTo(target)
                            .build()));
            reply.ok(moves);
        });
    }

    private static Map<PartitionName, List<Integer>> targetsFor(PlanMovesRequest request, MetadataImage view) {
        Map<PartitionName, List<Integer>> targets;
        switch (request.getGoalCase()) {
            case REBALANCE -> {
                targets = moving(view, (name, state) -> true);
                targets.putAll(ReassignmentPlanner.of(view).rebalance());
            }
            case EVACUATE_BROKER -> {
                int broker = request.getEvacuateBroker();
                targets = moving(view, (name, state) -> state.replicas().contains(broker));
                targets.putAll(ReassignmentPlanner.of(view).evacuate(broker));
            }
            case REPLICATE -> {
                String topic = view.topic(request.getReplicate().getTopic()).name();
                targets = moving(view, (name, state) -> name.topic().equals(topic));
                targets.putAll(ReassignmentPlanner.of(view)
                        .replicate(topic, request.getReplicate().getReplicationFactor()));
            }
            case CANCEL -> {
                targets = moving(view, (name, state) -> true);
                targets.replaceAll((name, target) -> view.partition(name).restingReplicas());
            }
            default ->
                throw new ApiException(ErrorCode.INVALID_REQUEST, "The request names no goal that this broker knows.");
        }
        return targets;
    }

    /** Returns the target replicas of the reassignments in progress that {@code chosen} accepts. */
    private static Map<PartitionName, List<Integer>> moving(
            MetadataImage view, BiPredicate<PartitionName, PartitionState> chosen) {
        Map<PartitionName, List<Integer>> targets = new LinkedHashMap<>();
        for (TopicImage topic : view.topics().values()) {
            for (int partition = 0; partition < topic.partitions().size(); partition++) {
                PartitionState state = topic.partitions().get(partition);
                if (state.reassignment().isPresent() && chosen.test(topic.partitionName(partition), state)) {
                    targets.put(topic.partitionName(partition), state.targetReplicas());
                }
            }
        }
        return targets;
    }

    private void withView(Reply<?> reply, Consumer<MetadataImage> work) {
        if (!room.tryAcquire()) {
            reply.fail(new ApiException(
                    ErrorCode.UNAVAILABLE,
                    "Broker %d is busy with earlier questions. Its disk may be stuck.".formatted(brokerId)));
            return;
        }
        blocking.execute(() -> {
            try {
                work.accept(partitions.view());
            } catch (ApiException refused) {
                reply.fail(refused);
            } catch (RuntimeException e) {
                LOG.error("An operator's question could not be answered", e);
                reply.fail(new ApiException(ErrorCode.INTERNAL, "Broker %d failed: %s".formatted(brokerId, e)));
            } finally {
                room.release();
            }
        });
    }
}
