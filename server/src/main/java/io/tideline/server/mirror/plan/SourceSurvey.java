package io.tideline.server.mirror.plan;

import com.google.common.collect.Maps;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.internal.MirrorPeerRequest;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicNames;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.TopicMirror;
import io.tideline.security.ScramCredential;
import io.tideline.security.ScramMechanism;
import io.tideline.server.mirror.source.SourceAcls;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceGroup;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.source.SourceMetadata.Topic;
import io.tideline.server.mirror.source.SourceOffsets;
import io.tideline.server.mirror.source.SourceSettings;
import io.tideline.server.mirror.sync.AclSync;
import io.tideline.server.mirror.sync.GroupSnapshot;
import io.tideline.server.mirror.sync.LoopFutures;
import io.tideline.server.mirror.sync.MirrorTarget;
import io.tideline.server.mirror.sync.TopicSelection;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.PlanMirrorResponse;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The making of one plan. Its questions go to the source side by side. It belongs to the target's loop. */
final class SourceSurvey {
    private static final long PROBE_LIMIT_MS = 10_000;

    private final SourceCluster source;
    private final MirrorTarget target;
    private final SourceMetadata metadata;
    private final TopicSelection selection;
    private final long startMs;
    private final PlanMirrorResponse.Builder plan = PlanMirrorResponse.newBuilder();
    private final PlanFindings findings = new PlanFindings();
    private final Map<String, Topic> topics = new TreeMap<>();
    private final Map<PartitionName, SourceOffsets> offsets = new HashMap<>();
    private Optional<Map<PartitionName, Long>> sizes = Optional.empty();

    SourceSurvey(
            SourceCluster source,
            MirrorTarget target,
            SourceMetadata metadata,
            TopicSelection selection,
            long startMs) {
        this.source = source;
        this.target = target;
        this.metadata = metadata;
        this.selection = selection;
        this.startMs = startMs;
    }

    CompletableFuture<PlanMirrorResponse> run(Optional<String> mirror) {
        plan.setSourceClusterId(metadata.clusterId());
        if (metadata.clusterId().equals(target.view().clusterId())) {
            findings.obstacle("The source is this cluster itself.");
            return CompletableFuture.completedFuture(findings.addTo(plan));
        }
        chooseTopics(mirror);
        return LoopFutures.all(Stream.of(
                        ask("The source's logs", this::readLogs),
                        ask("The topics' settings", this::readSettings),
                        ask("The groups", this::readGroups),
                        ask("The ACLs", this::readAcls),
                        ask("The free space here", this::readFreeSpace),
                        readSizes(),
                        readUsers()))
                .thenApply(done -> {
                    topics.values().forEach(this::addTopic);
                    checkRoom();
                    return findings.addTo(plan);
                });
    }

    /** A missing right would stop the mirror too. Any other failure only leaves a gap in the plan. */
    private CompletableFuture<Void> ask(String subject, Supplier<CompletableFuture<?>> question) {
        return LoopFutures.reporting(question.get(), failure -> {
            if (failure.code() == ErrorCode.UNAVAILABLE) {
                findings.warning(subject + " could not be read for this plan. " + failure.getMessage());
            } else {
                findings.obstacle(failure.getMessage());
            }
        });
    }

    private void chooseTopics(Optional<String> mirror) {
        MetadataImage view = target.view();
        List<String> taken = new ArrayList<>();
        List<String> resumed = new ArrayList<>();
        List<String> fewerReplicas = new ArrayList<>();
        List<Topic> matching = selection.among(metadata);
        for (Topic topic : matching) {
            TopicImage here = view.topics().get(topic.name());
            Optional<TopicMirror> link = Optional.ofNullable(here)
                    .flatMap(TopicImage::mirror)
                    .filter(found -> mirror.orElse(found.name()).equals(found.name()))
                    .filter(found -> found.sourceTopicId().equals(topic.id()));
            if (here != null && link.isEmpty()) {
                taken.add(topic.name());
            } else if (link.isPresent() && mirror.isEmpty()) {
                resumed.add("%s (%s)".formatted(topic.name(), link.get().name()));
            } else if (here == null
                    && topic.partitions().stream()
                            .allMatch(partition -> partition.replicas() > target.replicationFactorFor(topic))) {
                fewerReplicas.add(topic.name());
            }
            if (link.filter(TopicMirror::promoted).isEmpty()) {
                topics.put(topic.name(), topic);
            }
        }
        findings.obstacle(
                "These topics exist here already: %s. Delete them here, or leave them out with --topics.", taken);
        findings.warning(
                "These topics have copies here, which only the mirror of the same name can take up: %s.", resumed);
        findings.warning("These topics get fewer replicas than at the source, for lack of brokers: %s.", fewerReplicas);
        if (matching.isEmpty()) {
            findings.warning("No topic matches yet, among those that the mirror's login may describe.");
        }
    }

    private CompletableFuture<?> readLogs() {
        List<PartitionName> partitions = topics.values().stream()
                .flatMap(topic -> topic.partitionNames().stream())
                .toList();
        return target.futures()
                .<Map<PartitionName, SourceOffsets>>call(reply -> source.offsets(partitions, reply))
                .thenCompose(found -> {
                    offsets.putAll(found);
                    return new FirstBatchProbe(source, target, startMs + PROBE_LIMIT_MS)
                            .run(List.copyOf(topics.values()), found, findings);
                });
    }

    private CompletableFuture<?> readSettings() {
        return target.futures()
                .<Map<String, SourceSettings>>call(reply -> source.topicSettings(topics.keySet(), reply))
                .thenAccept(found -> {
                    List<String> denied = new ArrayList<>();
                    List<String> tiered = new ArrayList<>();
                    List<String> dropped = new ArrayList<>();
                    new TreeMap<>(found).forEach((topic, settings) -> {
                        if (settings.equals(SourceSettings.DENIED)) {
                            denied.add(topic);
                        }
                        if (Boolean.parseBoolean(settings.inEffect().get("remote.storage.enable"))) {
                            tiered.add(topic);
                        }
                        target.settingsFor(settings)
                                .dropped()
                                .forEach(setting -> dropped.add(setting + " of " + topic));
                    });
                    findings.obstacle(
                            "The mirror's login may not read the settings of %s. Allow it DescribeConfigs on the topics at the source.",
                            denied);
                    findings.warning("These settings do not carry over: %s.", dropped);
                    findings.warning(
                            "What %s keep in tiered storage is copied to local disks here, and is not in the sizes.",
                            tiered);
                });
    }

    private CompletableFuture<?> readGroups() {
        return GroupSnapshot.read(source, target.futures()).thenAccept(groups -> {
            plan.addAllGroups(groups.consuming(topics.keySet()));
            groups.denial().ifPresent(findings::obstacle);
            findings.warning("Share groups do not carry over: %s.", idsOf(groups, SourceGroup.Kind.SHARE));
            findings.warning(
                    "These groups keep their offsets, but need group.protocol=classic here in place of streams: %s.",
                    idsOf(groups, SourceGroup.Kind.STREAMS));
        });
    }

    private CompletableFuture<?> readAcls() {
        CompletableFuture<SourceAcls> read = target.futures().call(source::acls);
        if (!target.config().checksAcls()) {
            // Only a source that checks ACLs would refuse to tell them.
            return read.thenApply(SourceAcls::enforced)
                    .exceptionally(thrown -> LoopFutures.failureOf(thrown).code() == ErrorCode.NOT_AUTHORIZED)
                    .thenAccept(enforced -> {
                        if (enforced) {
                            findings.warning(
                                    "The source checks ACLs and this cluster does not, so none is copied, and every client may do anything here.");
                        }
                    });
        }
        return read.thenAccept(acls -> {
            List<Acl> wanted = AclSync.wanted(acls, selection, topics.keySet());
            plan.setAcls(wanted.size());
            if (!acls.enforced()) {
                findings.warning("This cluster checks ACLs and the source has none, so the clients need ACLs here.");
            }
            findings.warning(
                    "These ACLs do not carry over: %s.",
                    acls.unsupported().stream()
                            .map(SourceAcls.Unsupported::description)
                            .toList());
            if (acls.unsupported().stream().anyMatch(SourceAcls.Unsupported::deny)) {
                findings.warning("No ACL that allows is copied, because a denial would be missing beside it.");
            }
            var own = new TreeSet<>(Maps.filterValues(
                            target.view().topics(),
                            topic -> topic.mirror().isEmpty() && !TopicNames.isInternal(topic.name()))
                    .keySet());
            findings.warning(
                    "The source's ACLs for these names or prefixes would also apply to topics that exist here: %s.",
                    wanted.stream()
                            .filter(acl ->
                                    acl.resource().type() == AccessResource.Type.TOPIC && AclSync.coversAny(acl, own))
                            .map(acl -> acl.resource().name())
                            .distinct()
                            .toList());
        });
    }

    /** The sizes take Describe on the cluster, without which a source also hides groups without saying so. */
    private CompletableFuture<Void> readSizes() {
        return LoopFutures.reporting(
                target.futures().call(source::sizes).thenAccept(found -> sizes = Optional.of(found)), failure -> {
                    findings.warning("The disk that is needed is unknown. " + failure.getMessage());
                    if (failure.code() == ErrorCode.NOT_AUTHORIZED
                            && metadata.topics().isEmpty()) {
                        findings.obstacle(
                                "The mirror's login may describe no topic. Allow it Read and DescribeConfigs on the topics at the source.");
                    } else if (failure.code() == ErrorCode.NOT_AUTHORIZED) {
                        findings.warning("Only the groups that the mirror's login may describe are seen and copied.");
                    }
                });
    }

    private CompletableFuture<Void> readUsers() {
        return LoopFutures.reporting(
                target.futures()
                        .call(source::users)
                        .thenAccept(users -> findings.warning(
                                "Passwords do not carry over. Create these users here: %s.",
                                users.stream()
                                        .filter(user -> Stream.of(ScramMechanism.values())
                                                .noneMatch(mechanism -> target.view()
                                                        .access()
                                                        .credential(new ScramCredential.Key(user, mechanism))
                                                        .isPresent()))
                                        .toList())),
                failure -> findings.warning("Passwords do not carry over, and the source did not tell who has one."));
    }

    private CompletableFuture<?> readFreeSpace() {
        var request = MirrorPeerRequest.newBuilder().setFreeSpace(MirrorPeerRequest.FreeSpace.getDefaultInstance());
        List<Long> free = new ArrayList<>();
        MetadataImage view = target.view();
        if (!view.level().isAtLeast(FeatureLevel.V2)) {
            findings.obstacle("Mirrors need feature level 2. Upgrade every broker first.");
            return LoopFutures.done();
        }
        return LoopFutures.all(view.liveBrokers().stream()
                        .map(broker -> target.ask(broker.id(), request)
                                .thenAccept(response -> free.add(response.getFreeBytes()))))
                .thenRun(() -> plan.setDiskFreeBytes(
                        free.stream().mapToLong(Long::longValue).sum()));
    }

    private void addTopic(Topic topic) {
        PlanMirrorResponse.Topic.Builder row = plan.addTopicsBuilder()
                .setName(topic.name())
                .setPartitions(topic.partitions().size())
                .setReplicationFactor(target.replicationFactorFor(topic))
                .setRecords(topic.partitionNames().stream()
                        .map(offsets::get)
                        .filter(Objects::nonNull)
                        .mapToLong(bounds -> bounds.highWatermark() - bounds.logStart())
                        .sum());
        sizes.ifPresent(bytes -> row.setBytes(topic.partitionNames().stream()
                .mapToLong(name -> bytes.getOrDefault(name, 0L))
                .sum()));
    }

    /** A copy that exists is not counted, since it may have taken its room already. */
    private void checkRoom() {
        if (sizes.isEmpty()) {
            return;
        }
        plan.setDiskNeededBytes(plan.getTopicsList().stream()
                .filter(topic -> !target.view().topics().containsKey(topic.getName()))
                .mapToLong(topic -> topic.getBytes() * topic.getReplicationFactor())
                .sum());
        if (plan.hasDiskFreeBytes() && plan.getDiskNeededBytes() > plan.getDiskFreeBytes()) {
            findings.obstacle(String.format(
                    Locale.ROOT,
                    "The copies need %,d MiB of disk, and the brokers here have %,d MiB free. Add disk, or choose fewer topics.",
                    plan.getDiskNeededBytes() >> 20,
                    plan.getDiskFreeBytes() >> 20));
        }
    }

    private static List<String> idsOf(GroupSnapshot snapshot, SourceGroup.Kind kind) {
        return snapshot.groups().stream()
                .filter(group -> group.kind() == kind)
                .map(SourceGroup::id)
                .toList();
    }
}
