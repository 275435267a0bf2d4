package io.tideline.server.broker;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.cluster.controller.CreateMirror;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.MirrorDefinition;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.loop.Reply;
import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.server.access.CallerRights;
import io.tideline.server.access.RequestContext;
import io.tideline.server.mirror.source.SourceConfig;
import io.tideline.server.mirror.sync.SyncStatus;
import io.tideline.server.status.MirrorHealth;
import io.tideline.server.topic.TopicAuditLog;
import io.tideline.v1.CreateMirrorRequest;
import io.tideline.v1.DescribeMirrorResponse;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.MirrorGroup;
import io.tideline.v1.MirrorPartitionStatus;
import io.tideline.v1.MirrorSpec;
import io.tideline.v1.MirrorSummary;
import io.tideline.v1.PlanMirrorResponse;
import io.tideline.v1.PromoteMirrorRequest;
import io.tideline.v1.PromoteMirrorResponse;
import io.tideline.v1.VerifyMirrorRequest;
import io.tideline.v1.VerifyMirrorResponse;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The mirrors as one client may use them. Alter on the cluster allows changing ACLs, so it covers all that a mirror can
 * create. Nothing that this hands out holds a source's settings. Any thread may call it.
 */
public final class MirrorOperations {
    private final Broker broker;
    private final CallerRights access;
    private final RequestContext context;

    MirrorOperations(Broker broker, CallerRights access, RequestContext context) {
        this.broker = broker;
        this.access = access;
        this.context = context;
    }

    public void plan(MirrorSpec spec, Reply<PlanMirrorResponse> reply) {
        reply.survives(() -> {
            viewFor(AccessOperation.ALTER);
            broker.mirrors().planner().plan(sourceOf(spec), spec.getTopics(), Optional.empty(), reply);
        });
    }

    /** @param reply gets the warnings of the plan, which must have no obstacle */
    public void create(CreateMirrorRequest request, Reply<List<String>> reply) {
        reply.survives(() -> {
            viewFor(AccessOperation.ALTER);
            CreateMirror.checkName(request.getName());
            SourceConfig source = sourceOf(request.getSpec());
            broker.mirrors()
                    .planner()
                    .plan(
                            source,
                            request.getSpec().getTopics(),
                            Optional.of(request.getName()),
                            Reply.of(plan -> store(request, source, plan, reply), reply::fail));
        });
    }

    private void store(
            CreateMirrorRequest request, SourceConfig source, PlanMirrorResponse plan, Reply<List<String>> reply) {
        if (plan.getObstaclesCount() > 0) {
            reply.fail(new ApiException(ErrorCode.INVALID_REQUEST, String.join(" ", plan.getObstaclesList())));
            return;
        }
        broker.mirrors()
                .create(
                        request.getName(),
                        source,
                        plan.getSourceClusterId(),
                        request.getSpec().getTopics(),
                        request.hasBytesPerSecond()
                                ? OptionalLong.of(request.getBytesPerSecond())
                                : OptionalLong.empty(),
                        TopicAuditLog.recording(
                                context,
                                () -> "created mirror '%s' from %s".formatted(request.getName(), source),
                                reply.from(view -> plan.getWarningsList())));
    }

    /** @throws ApiException unless the client may see the whole cluster */
    public List<MirrorSummary> list() {
        MetadataImage view = viewFor(AccessOperation.DESCRIBE);
        return view.mirrors().values().stream()
                .sorted(Comparator.comparing(MirrorDefinition::name))
                .map(mirror -> summaryOf(mirror, view))
                .toList();
    }

    public void describe(String name, Reply<DescribeMirrorResponse> reply) {
        reply.survives(() -> {
            MetadataImage view = viewFor(AccessOperation.DESCRIBE);
            MirrorDefinition mirror = view.mirror(name);
            // The status is read before the topics, so that it never vouches for a list that lacks one.
            SyncStatus sync = broker.mirrors()
                    .sync()
                    .statusOf(name)
                    .orElseThrow(() -> new ApiException(
                            ErrorCode.NOT_CONTROLLER, "This broker is not running mirror '%s'.".formatted(name)));
            broker.mirrors().sync().progress(name, reply.from(reported -> describe(mirror, sync, reported)));
        });
    }

    private DescribeMirrorResponse describe(
            MirrorDefinition mirror, SyncStatus sync, Map<PartitionName, MirrorPartitionStatus> reported) {
        MetadataImage view = broker.partitions().view();
        var described = DescribeMirrorResponse.newBuilder()
                .setSummary(summaryOf(mirror, view))
                .addAllGroups(sync.groups())
                .setHasEveryTopic(sync.complete());
        for (TopicImage topic : view.topicsOf(mirror.name())) {
            for (int partition = 0; partition < topic.partitions().size(); partition++) {
                described.addPartitions(
                        reported.getOrDefault(topic.partitionName(partition), unreported(topic, partition)));
            }
        }
        return described
                .addAllProblems(MirrorHealth.problemsIn(described.getPartitionsList()))
                .addAllProblems(sync.problems())
                .build();
    }

    private static MirrorPartitionStatus unreported(TopicImage topic, int partition) {
        var status = MirrorPartitionStatus.newBuilder().setTopic(topic.name()).setPartition(partition);
        if (topic.partitions().get(partition).leader().isEmpty()) {
            status.setProblem("There is no leader here. See 'tideline cluster health'.");
        }
        return status.build();
    }

    public void verify(VerifyMirrorRequest request, Reply<VerifyMirrorResponse> reply) {
        reply.survives(() -> {
            viewFor(AccessOperation.ALTER);
            broker.mirrors().verifier().verify(request, reply);
        });
    }

    public void promote(PromoteMirrorRequest request, Reply<PromoteMirrorResponse> reply) {
        Reply<PromoteMirrorResponse> logged = TopicAuditLog.recording(
                context,
                () -> "promoted %s of mirror '%s'%s"
                        .formatted(
                                request.getTopics().isEmpty() ? "all topics" : "the topics " + request.getTopics(),
                                request.getName(),
                                request.getForce() ? " by force" : ""),
                reply);
        reply.survives(() -> {
            viewFor(AccessOperation.ALTER);
            broker.mirrors()
                    .promote(
                            request,
                            Reply.of(
                                    outcome -> {
                                        if (outcome.getObstaclesCount() > 0) {
                                            reply.ok(outcome);
                                        } else {
                                            logged.ok(withActiveGroups(request.getName(), outcome));
                                        }
                                    },
                                    logged::fail));
        });
    }

    /** A member that has stopped without leaving stays listed for its session timeout, so this is no obstacle. */
    private PromoteMirrorResponse withActiveGroups(String mirror, PromoteMirrorResponse outcome) {
        List<String> active = broker.mirrors().sync().statusOf(mirror).stream()
                .flatMap(status -> status.groups().stream())
                .filter(MirrorGroup::getActiveAtSource)
                .map(MirrorGroup::getId)
                .toList();
        return active.isEmpty()
                ? outcome
                : outcome.toBuilder()
                        .addWarnings(
                                "These groups have members at the source, whose further commits for the promoted topics are not copied: %s."
                                        .formatted(MirrorHealth.someOf(active)))
                        .build();
    }

    /** @param reply gets the names of the topics that were not promoted, and so stay read-only */
    public void delete(String name, Reply<List<String>> reply) {
        reply.survives(() -> {
            viewFor(AccessOperation.ALTER);
            broker.mirrors()
                    .delete(
                            name,
                            TopicAuditLog.recording(
                                    context,
                                    () -> "deleted mirror '%s'".formatted(name),
                                    reply.from(view -> view.topicsOf(name).stream()
                                            .filter(TopicImage::isCopying)
                                            .map(TopicImage::name)
                                            .toList())));
        });
    }

    /** @throws ApiException unless the client may do this to the cluster, and the broker has joined it */
    private MetadataImage viewFor(AccessOperation purpose) {
        access.require(purpose, AccessResource.CLUSTER);
        return broker.partitions().view();
    }

    private static SourceConfig sourceOf(MirrorSpec spec) {
        try {
            return new SourceConfig(
                    spec.getBootstrapList().stream().map(Address::parse).toList(), spec.getClientSettingsMap());
        } catch (IllegalArgumentException e) {
            throw new ApiException(ErrorCode.INVALID_SETTING, "The source's address is wrong: " + e.getMessage());
        }
    }

    private static MirrorSummary summaryOf(MirrorDefinition mirror, MetadataImage view) {
        List<TopicImage> topics = view.topicsOf(mirror.name());
        int copying = (int) topics.stream().filter(TopicImage::isCopying).count();
        var summary = MirrorSummary.newBuilder()
                .setName(mirror.name())
                .addAllBootstrap(
                        mirror.bootstrap().stream().map(Address::toString).toList())
                .setSourceClusterId(mirror.sourceClusterId())
                .setTopics(mirror.topics())
                .setMirroredTopics(copying)
                .setPromotedTopics(topics.size() - copying);
        mirror.bytesPerSecond().ifPresent(summary::setBytesPerSecond);
        return summary.build();
    }
}
