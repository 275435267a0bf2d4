package io.tideline.server.monitor;

import io.prometheus.metrics.model.snapshots.Labels;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.internal.BrokerSurvey;
import io.tideline.internal.PartitionReport;
import io.tideline.internal.Service;
import io.tideline.internal.SurveyResponse;
import io.tideline.model.Address;
import io.tideline.replication.state.PartitionState;
import io.tideline.server.monitor.ScrapeSeries.Name;
import io.tideline.server.status.ClusterHealthSummary;
import io.tideline.v1.MirrorPartitionStatus;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * One broker's share of the cluster-wide gauges. Exactly one broker reports each, so that sums over brokers are right:
 * a partition's leader, a group's coordinator, or else the controller.
 */
final class ClusterSeries {
    private final ScrapeSeries series;

    private ClusterSeries(ScrapeSeries series) {
        this.series = series;
    }

    /**
     * @param connected whether ZooKeeper is reachable. If not, a controller may have been replaced without knowing it
     */
    static void add(ScrapeSeries series, ClusterSnapshot snapshot, int self, boolean connected) {
        MetadataImage view = snapshot.view();
        boolean controls = connected
                && view.controller()
                        .filter(controller -> controller.id() == self)
                        .isPresent();
        series.add(Name.TIDELINE_CONTROLLER_ACTIVE, Labels.EMPTY, controls);
        series.add(
                Name.TIDELINE_CONTROLLER_EPOCH,
                Labels.EMPTY,
                view.controllerNode().epoch());
        ClusterSeries share = new ClusterSeries(series);
        if (controls) {
            share.addCluster(view);
        }
        snapshot.partitions().stream()
                .filter(partition -> partition.isLedBy(self)
                        || (controls && partition.state().leader().isEmpty()))
                .forEach(share::addPartition);
        snapshot.groups().stream().filter(group -> group.coordinator() == self).forEach(share::addGroup);
        share.addOmissions(snapshot, self);
        snapshot.reportOf(self)
                .ifPresent(own -> own.getMirrorsList()
                        .forEach(mirror -> series.add(
                                Name.TIDELINE_MIRROR_PROBLEMS,
                                Labels.of("mirror", mirror.getName()),
                                mirror.getProblemsCount())));
    }

    private void addOmissions(ClusterSnapshot snapshot, int self) {
        long silent = snapshot.view().liveBrokers().stream()
                .filter(broker -> snapshot.reportOf(broker.id()).isEmpty())
                .count();
        series.add(Name.TIDELINE_SCRAPE_OMITTED, Labels.of("what", "brokers"), silent);
        snapshot.reportOf(self).ifPresent(own -> {
            series.add(Name.TIDELINE_SCRAPE_OMITTED, Labels.of("what", "groups"), own.getOmittedGroups());
            series.add(Name.TIDELINE_SCRAPE_OMITTED, Labels.of("what", "offsets"), own.getOmittedOffsets());
        });
    }

    private void addCluster(MetadataImage view) {
        List<BrokerRegistration> live = view.liveBrokers();
        series.add(Name.KAFKA_BROKERS, Labels.EMPTY, live.size());
        for (BrokerRegistration broker : live) {
            series.add(
                    Name.KAFKA_BROKER_INFO,
                    Labels.of(
                            "id",
                            String.valueOf(broker.id()),
                            "address",
                            clientAddress(broker).toString()),
                    1);
        }
        SurveyResponse summary = ClusterHealthSummary.of(view);
        series.add(
                Name.TIDELINE_PARTITIONS_OFFLINE,
                Labels.EMPTY,
                summary.getOffline().getCount());
        for (BrokerSurvey broker : summary.getBrokersList()) {
            if (broker.getService() != Service.RETIRED || broker.getReplicas() > 0) {
                series.add(
                        Name.TIDELINE_BROKER_UP,
                        Labels.of("id", String.valueOf(broker.getId())),
                        broker.getStatus() == BrokerSurvey.Status.UP);
            }
        }
        view.topics()
                .forEach((name, topic) -> series.add(
                        Name.KAFKA_TOPIC_PARTITIONS,
                        Labels.of("topic", name),
                        topic.partitions().size()));
    }

    /** The Kafka listener that is first by name, if there is one. */
    private static Address clientAddress(BrokerRegistration broker) {
        return broker.listeners().entrySet().stream()
                .filter(listener -> !List.of(BrokerRegistration.GRPC_LISTENER, BrokerRegistration.HTTP_LISTENER)
                        .contains(listener.getKey()))
                .min(Map.Entry.comparingByKey())
                .map(Map.Entry::getValue)
                .orElseGet(broker::grpcAddress);
    }

    private void addPartition(ClusterSnapshot.Partition partition) {
        PartitionState state = partition.state();
        Labels labels = Labels.of(
                "topic",
                partition.name().topic(),
                "partition",
                String.valueOf(partition.name().partition()));
        series.add(Name.KAFKA_TOPIC_PARTITION_LEADER, labels, state.leader().orElse(-1));
        series.add(
                Name.KAFKA_TOPIC_PARTITION_LEADER_IS_PREFERRED,
                labels,
                state.isLedBy(state.replicas().get(0)));
        series.add(Name.KAFKA_TOPIC_PARTITION_REPLICAS, labels, state.replicas().size());
        series.add(
                Name.KAFKA_TOPIC_PARTITION_IN_SYNC_REPLICA, labels, state.isr().size());
        series.add(Name.KAFKA_TOPIC_PARTITION_UNDER_REPLICATED_PARTITION, labels, state.isUnderReplicated());
        if (state.leader().isPresent()) {
            partition.offsets().ifPresent(offsets -> addOffsets(labels, offsets));
            partition.mirrorStatus().ifPresent(status -> addMirrorLag(labels, status));
        }
    }

    /** A lag that is not known has no series, since 0 would say that the copy is complete. */
    private void addMirrorLag(Labels labels, MirrorPartitionStatus status) {
        var lag = new MirrorLag(List.of(status));
        series.add(Name.TIDELINE_MIRROR_STOPPED, labels, lag.stopped());
        if (status.hasSourceOffset()) {
            series.add(Name.TIDELINE_MIRROR_LAG_RECORDS, labels, lag.records());
            series.add(Name.TIDELINE_MIRROR_WRITTEN_AFTER_PROMOTION_RECORDS, labels, lag.writtenAfterPromotion());
        }
        if (status.hasLagMs()) {
            series.add(Name.TIDELINE_MIRROR_LAG_SECONDS, labels, TimeUnit.MILLISECONDS.toSeconds(lag.millis()));
        }
    }

    private void addOffsets(Labels labels, PartitionReport offsets) {
        series.add(Name.KAFKA_TOPIC_PARTITION_OLDEST_OFFSET, labels, offsets.getStartOffset());
        series.add(Name.KAFKA_TOPIC_PARTITION_CURRENT_OFFSET, labels, offsets.getHighWatermark());
        series.add(Name.TIDELINE_PARTITION_LAST_STABLE_OFFSET, labels, offsets.getLastStableOffset());
        offsets.getEndOffsetsMap()
                .forEach((replica, end) -> series.add(
                        Name.TIDELINE_PARTITION_END_OFFSET, labels.add("replica", String.valueOf(replica)), end));
    }

    private void addGroup(ClusterSnapshot.Group group) {
        Labels ofGroup = Labels.of("consumergroup", group.id());
        series.add(Name.KAFKA_CONSUMERGROUP_MEMBERS, ofGroup, group.members());
        group.byTopic().forEach((topic, positions) -> addPositions(ofGroup.add("topic", topic), positions));
    }

    private void addPositions(Labels ofTopic, List<ClusterSnapshot.Position> positions) {
        for (ClusterSnapshot.Position position : positions) {
            Labels labels = ofTopic.add("partition", String.valueOf(position.partition()));
            series.add(Name.KAFKA_CONSUMERGROUP_CURRENT_OFFSET, labels, position.offset());
            position.lag().ifPresent(lag -> series.add(Name.KAFKA_CONSUMERGROUP_LAG, labels, lag));
        }
        series.add(
                Name.KAFKA_CONSUMERGROUP_CURRENT_OFFSET_SUM,
                ofTopic,
                positions.stream().mapToLong(ClusterSnapshot.Position::offset).sum());
        // A sum with a part missing would look like a group that is catching up.
        if (positions.stream().allMatch(position -> position.lag().isPresent())) {
            series.add(
                    Name.KAFKA_CONSUMERGROUP_LAG_SUM,
                    ofTopic,
                    positions.stream()
                            .mapToLong(position -> position.lag().orElseThrow())
                            .sum());
        }
    }
}
