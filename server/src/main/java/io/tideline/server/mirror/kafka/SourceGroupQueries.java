package io.tideline.server.mirror.kafka;

import io.tideline.model.PartitionName;
import io.tideline.model.TopicNames;
import io.tideline.server.mirror.source.SourceCommits;
import io.tideline.server.mirror.source.SourceGroup;
import io.tideline.server.mirror.source.SourceMetadata;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.protocol.Errors;

/**
 * The questions about a source's groups. A group's coordinator is the broker that listed it. FindCoordinator is never
 * sent, because it makes a cluster create its offsets topic.
 */
final class SourceGroupQueries {
    private static final int GROUPS_PER_REQUEST = 100;

    private final SourceBrokers brokers;
    private Map<String, Integer> coordinators = Map.of();

    SourceGroupQueries(SourceBrokers brokers) {
        this.brokers = brokers;
    }

    CompletableFuture<List<SourceGroup>> groups() {
        Map<String, SourceGroup> groups = new TreeMap<>();
        Map<String, Integer> listedBy = new HashMap<>();
        var request = new SourceRequest<>(new ListGroupsRequestData(), 4, 5, ListGroupsResponseData.class);
        return brokers.describe(null)
                .thenCompose(metadata -> {
                    checkEveryGroupHasCoordinator(metadata);
                    return Fanout.together(
                            metadata.brokers().keySet(),
                            broker -> brokers.ask(broker, request).thenAccept(response -> {
                                SourceErrors.check(response.errorCode(), "list groups", "Describe on the groups");
                                response.groups().forEach(group -> {
                                    groups.put(group.groupId(), groupOf(group));
                                    if (!broker.equals(listedBy.computeIfAbsent(group.groupId(), id -> broker))) {
                                        throw SourceErrors.unavailable(
                                                "Two of the source's brokers coordinate the group " + group.groupId()
                                                        + ".");
                                    }
                                });
                            }));
                })
                .thenApply(done -> {
                    coordinators = listedBy;
                    return List.copyOf(groups.values());
                });
    }

    CompletableFuture<Map<String, SourceCommits>> offsets(List<String> groups) {
        Map<String, SourceCommits> commits = new TreeMap<>();
        Map<Integer, List<String>> byCoordinator = groups.stream()
                .collect(Collectors.groupingBy(group -> Optional.ofNullable(coordinators.get(group))
                        .orElseThrow(() ->
                                SourceErrors.unavailable("The source no longer lists the group " + group + "."))));
        return Fanout.together(
                        byCoordinator.entrySet(),
                        led -> Fanout.inChunks(
                                led.getValue(),
                                GROUPS_PER_REQUEST,
                                chunk -> brokers.ask(led.getKey(), offsetFetch(chunk))
                                        .thenAccept(response ->
                                                response.groups().forEach(group -> addCommits(group, commits)))))
                .thenApply(done -> commits);
    }

    /** No broker would list the groups of an offline partition, and none would report an error. */
    private static void checkEveryGroupHasCoordinator(SourceMetadata metadata) {
        SourceMetadata.Topic offsets = metadata.topics().get(TopicNames.OFFSETS);
        if (offsets != null
                && !offsets.partitions().stream()
                        .allMatch(partition -> metadata.brokers().containsKey(partition.leader()))) {
            throw SourceErrors.unavailable("A partition of the source's " + TopicNames.OFFSETS + " has no leader.");
        }
    }

    private static SourceGroup groupOf(ListGroupsResponseData.ListedGroup group) {
        SourceGroup.Kind kind = switch (group.groupType().toLowerCase(Locale.ROOT)) {
            case "share" -> SourceGroup.Kind.SHARE;
            case "streams" -> SourceGroup.Kind.STREAMS;
            default -> SourceGroup.Kind.CONSUMER;
        };
        String state = group.groupState();
        return new SourceGroup(
                group.groupId(), kind, !state.equalsIgnoreCase("Empty") && !state.equalsIgnoreCase("Dead"));
    }

    private static SourceRequest<OffsetFetchResponseData> offsetFetch(List<String> groups) {
        var request = new OffsetFetchRequestData().setRequireStable(true);
        groups.forEach(group -> request.groups()
                .add(new OffsetFetchRequestData.OffsetFetchRequestGroup()
                        .setGroupId(group)
                        .setTopics(null)));
        return new SourceRequest<>(request, 8, 9, OffsetFetchResponseData.class);
    }

    private static void addCommits(
            OffsetFetchResponseData.OffsetFetchResponseGroup group, Map<String, SourceCommits> commits) {
        if (group.errorCode() == Errors.GROUP_AUTHORIZATION_FAILED.code()) {
            return;
        }
        String action = "read the offsets of the group " + group.groupId();
        if (group.errorCode() != Errors.GROUP_ID_NOT_FOUND.code()) {
            SourceErrors.check(group.errorCode(), action, "Describe on the group");
        }
        Map<PartitionName, SourceCommits.Commit> offsets = new HashMap<>();
        Set<PartitionName> unstable = new HashSet<>();
        group.topics()
                .forEach(topic -> topic.partitions().forEach(partition -> {
                    var name = new PartitionName(topic.name(), partition.partitionIndex());
                    if (partition.errorCode() == Errors.UNSTABLE_OFFSET_COMMIT.code()) {
                        unstable.add(name);
                        return;
                    }
                    SourceErrors.check(partition.errorCode(), action, "Describe on " + topic.name());
                    if (partition.committedOffset() >= 0) {
                        offsets.put(
                                name,
                                new SourceCommits.Commit(
                                        partition.committedOffset(),
                                        partition.committedLeaderEpoch(),
                                        Objects.requireNonNullElse(partition.metadata(), "")));
                    }
                }));
        commits.put(group.groupId(), new SourceCommits(offsets, unstable));
    }
}
