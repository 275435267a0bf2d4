package io.tideline.server.monitor;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.internal.GroupReport;
import io.tideline.internal.PartitionReport;
import io.tideline.internal.Report;
import io.tideline.model.PartitionName;
import io.tideline.replication.state.PartitionState;
import io.tideline.v1.MirrorPartitionStatus;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * The cluster's metadata, joined with the reports of the brokers that answered. If two brokers claim to lead a
 * partition, the higher leader epoch wins, and a claim older than the metadata is ignored.
 */
final class ClusterSnapshot {
    /** @param claim absent if no leader answered for it */
    record Partition(PartitionName name, PartitionState state, Optional<Claim> claim) {
        /** Whether the metadata names this broker as leader, and no other broker has reported that it leads instead. */
        boolean isLedBy(int broker) {
            return state.isLedBy(broker)
                    && claim.map(found -> found.broker() == broker).orElse(true);
        }

        Optional<PartitionReport> offsets() {
            return claim.map(Claim::report);
        }

        Optional<MirrorPartitionStatus> mirrorStatus() {
            return offsets().filter(PartitionReport::hasMirror).map(PartitionReport::getMirror);
        }
    }

    record Claim(int broker, PartitionReport report) {}

    record Group(String id, int coordinator, int members, Map<String, List<Position>> byTopic) {}

    /** @param lag absent if the partition's leader did not answer */
    record Position(int partition, long offset, OptionalLong lag) {}

    private record Key(String topicId, int partition) {}

    private final MetadataImage view;
    private final Map<Integer, Report> reports;
    private final Map<PartitionName, Partition> partitions = new LinkedHashMap<>();
    private final Map<String, Group> groups = new TreeMap<>();

    ClusterSnapshot(MetadataImage view, Map<Integer, Report> reports) {
        this.view = view;
        this.reports = reports;
        Map<Key, Claim> claims = latestClaims(reports);
        for (TopicImage topic : view.topics().values()) {
            String id = topic.id().toString();
            for (int index = 0; index < topic.partitions().size(); index++) {
                PartitionName name = topic.partitionName(index);
                PartitionState state = topic.partitions().get(index);
                Optional<Claim> claim = Optional.ofNullable(claims.get(new Key(id, index)))
                        .filter(found -> found.report().getLeaderEpoch() >= state.leaderEpoch());
                partitions.put(name, new Partition(name, state, claim));
            }
        }
        partitions.values().stream()
                .flatMap(partition -> partition.claim().stream())
                .forEach(this::addGroups);
    }

    MetadataImage view() {
        return view;
    }

    Optional<Report> reportOf(int broker) {
        return Optional.ofNullable(reports.get(broker));
    }

    /** The partitions, ordered by topic and then by number. */
    Collection<Partition> partitions() {
        return partitions.values();
    }

    Collection<Group> groups() {
        return groups.values();
    }

    /** The status of each of a mirror's partitions, which is an empty one if no leader gave it. */
    List<MirrorPartitionStatus> statusesOf(String mirror) {
        return view.topicsOf(mirror).stream()
                .flatMap(topic -> IntStream.range(0, topic.partitions().size()).mapToObj(topic::partitionName))
                .map(name -> Optional.ofNullable(partitions.get(name))
                        .flatMap(Partition::mirrorStatus)
                        .orElse(MirrorPartitionStatus.getDefaultInstance()))
                .toList();
    }

    List<String> problemsOf(String mirror) {
        return reports.values().stream()
                .flatMap(report -> report.getMirrorsList().stream())
                .filter(report -> report.getName().equals(mirror))
                .flatMap(report -> report.getProblemsList().stream())
                .toList();
    }

    /** How many groups the coordinators had no room for in their reports. */
    long omittedGroups() {
        return reports.values().stream().mapToLong(Report::getOmittedGroups).sum();
    }

    private static Map<Key, Claim> latestClaims(Map<Integer, Report> reports) {
        Map<Key, Claim> claims = new HashMap<>();
        reports.forEach((broker, report) -> report.getPartitionsList()
                .forEach(led -> claims.merge(
                        new Key(led.getTopicId(), led.getPartition()),
                        new Claim(broker, led),
                        (one, other) ->
                                one.report().getLeaderEpoch() > other.report().getLeaderEpoch() ? one : other)));
        return claims;
    }

    private void addGroups(Claim home) {
        for (GroupReport group : home.report().getGroupsList()) {
            Map<String, List<Position>> byTopic = new TreeMap<>();
            for (GroupReport.Offset committed : group.getOffsetsList()) {
                Partition partition = partitions.get(new PartitionName(committed.getTopic(), committed.getPartition()));
                if (partition != null) {
                    byTopic.computeIfAbsent(committed.getTopic(), topic -> new ArrayList<>())
                            .add(positionIn(partition, committed.getOffset()));
                }
            }
            groups.put(group.getId(), new Group(group.getId(), home.broker(), group.getMembers(), byTopic));
        }
    }

    /** The lag is clamped at zero: the commit and the high watermark were read at different moments. */
    private static Position positionIn(Partition partition, long offset) {
        OptionalLong lag = partition.offsets().stream()
                .mapToLong(offsets -> Math.max(0, offsets.getHighWatermark() - Math.max(0, offset)))
                .findAny();
        return new Position(partition.name().partition(), offset, lag);
    }
}
