package io.tideline.server.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.tideline.coordinator.access.AccessRules;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.BrokerState;
import io.tideline.coordinator.cluster.image.ControllerRegistration;
import io.tideline.coordinator.cluster.image.LiveSettings;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.Revision;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.cluster.image.Versioned;
import io.tideline.internal.GroupReport;
import io.tideline.internal.PartitionReport;
import io.tideline.internal.Report;
import io.tideline.model.Address;
import io.tideline.model.TopicId;
import io.tideline.replication.state.CopyState;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.Reassignment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Broker 3 is the controller, and the one topic is {@code orders}. */
class ClusterSnapshotTest {
    private static final TopicId ORDERS = TopicId.random(new Random(1));

    @Test
    void aDeposedLeaderLeavesItsPartitionAndItsGroupsToItsSuccessor() {
        var snapshot = new ClusterSnapshot(
                viewOf(List.of(ledBy(1))),
                Map.of(
                        1,
                        report(led(0, 5, 10).addGroups(group(3))),
                        2,
                        report(led(0, 6, 12).addGroups(group(4)))));

        assertThat(values(snapshot, 1, "kafka_topic_partition_leader")).isEmpty();
        assertThat(values(snapshot, 1, "kafka_consumergroup_lag")).isEmpty();
        assertThat(values(snapshot, 2, "kafka_consumergroup_lag")).containsExactly(8.0);
    }

    @Test
    void aReportFromAnEarlierEpochOrOfADeletedNamesakeIsIgnored() {
        var namesake = led(0, 9, 10).setTopicId(TopicId.random(new Random(2)).toString());
        var snapshot = new ClusterSnapshot(viewOf(List.of(ledBy(1))), Map.of(1, report(led(0, 4, 10), namesake)));

        assertThat(values(snapshot, 1, "kafka_topic_partition_leader")).containsExactly(1.0);
        assertThat(values(snapshot, 1, "kafka_topic_partition_current_offset")).isEmpty();
    }

    @Test
    void lagIsNeverNegativeAndIsNotAddedUpWithAPartMissing() {
        var snapshot = new ClusterSnapshot(
                viewOf(List.of(ledBy(1), ledBy(2))),
                Map.of(1, report(led(0, 5, 10).addGroups(group(11, 7)))));

        assertThat(values(snapshot, 1, "kafka_consumergroup_current_offset")).containsExactly(11.0, 7.0);
        assertThat(values(snapshot, 1, "kafka_consumergroup_lag")).containsExactly(0.0);
        assertThat(values(snapshot, 1, "kafka_consumergroup_lag_sum")).isEmpty();
    }

    @Test
    void aScrapeCountsItsOwnOmissionsAndTheFeedEverybodys() {
        Report crowded =
                Report.newBuilder().setOmittedGroups(2).setOmittedOffsets(70).build();
        var snapshot = new ClusterSnapshot(viewOf(List.of(ledBy(1))), Map.of(1, crowded, 2, crowded));

        assertThat(values(snapshot, 1, "tideline_scrape_omitted"))
                .as("brokers, groups and offsets")
                .containsExactly(1.0, 2.0, 70.0);
        assertThat(new StatusFeed(1, snapshot).toJson("")).contains("\"omittedGroups\":4");
    }

    @Test
    void theControllerSpeaksForAPartitionWithNoLeader() {
        var snapshot = new ClusterSnapshot(viewOf(List.of(offline())), Map.of());

        assertThat(values(snapshot, 1, "kafka_topic_partition_leader")).isEmpty();
        assertThat(values(snapshot, 3, "kafka_topic_partition_leader")).containsExactly(-1.0);
        assertThat(values(snapshot, 3, "tideline_partitions_offline")).containsExactly(1.0);
    }

    @Test
    void aReplicaThatAMoveIsAddingIsNotMissing() {
        var reassignment = new Reassignment(List.of(1, 2), List.of(1, 3), OptionalLong.empty());
        PartitionState moving = state(OptionalInt.of(1), Set.of(1), Optional.of(reassignment));

        assertThat(Stream.of(1, 2, 3, 4).filter(moving::isMissing)).containsExactly(2);
    }

    @Test
    void theFeedOfTenThousandPartitionsIsShortAndBeginsWithTrouble() {
        List<PartitionState> partitions = new ArrayList<>(Collections.nCopies(10_000, ledBy(1)));
        partitions.set(5_000, state(OptionalInt.of(1), Set.of(1, 2), Optional.empty()));
        partitions.set(9_999, offline());
        var feed = new StatusFeed(1, new ClusterSnapshot(viewOf(partitions), Map.of()));

        assertThat(namesIn(feed, "")).hasSize(StatusFeed.MAX_ROWS).startsWith("orders-9999", "orders-5000", "orders-0");
        assertThat(namesIn(feed, "ERS-7777")).containsExactly("orders-7777");
    }

    private static List<String> namesIn(StatusFeed feed, String filter) {
        JsonObject partitions =
                JsonParser.parseString(feed.toJson(filter)).getAsJsonObject().getAsJsonObject("partitions");
        return partitions.getAsJsonArray("rows").asList().stream()
                .map(row -> row.getAsJsonObject().get("name").getAsString())
                .toList();
    }

    private static List<Double> values(ClusterSnapshot snapshot, int broker, String name) {
        ScrapeSeries series = new ScrapeSeries();
        ClusterSeries.add(series, snapshot, broker, true);
        return series.finish().stream()
                .filter(gauge -> gauge.getMetadata().getName().equals(name))
                .flatMap(gauge -> ((GaugeSnapshot) gauge).getDataPoints().stream())
                .map(GaugeSnapshot.GaugeDataPointSnapshot::getValue)
                .toList();
    }

    private static PartitionReport.Builder led(int partition, int epoch, long highWatermark) {
        return PartitionReport.newBuilder()
                .setTopicId(ORDERS.toString())
                .setPartition(partition)
                .setLeaderEpoch(epoch)
                .setHighWatermark(highWatermark);
    }

    private static GroupReport.Builder group(long... offsets) {
        GroupReport.Builder group = GroupReport.newBuilder().setId("billing");
        for (int partition = 0; partition < offsets.length; partition++) {
            group.addOffsetsBuilder().setTopic("orders").setPartition(partition).setOffset(offsets[partition]);
        }
        return group;
    }

    private static Report report(PartitionReport.Builder... partitions) {
        return Report.newBuilder()
                .addAllPartitions(Stream.of(partitions)
                        .map(PartitionReport.Builder::build)
                        .toList())
                .build();
    }

    private static PartitionState ledBy(int leader) {
        return state(OptionalInt.of(leader), Set.of(1, 2, 3), Optional.empty());
    }

    private static PartitionState offline() {
        return state(OptionalInt.empty(), Set.of(), Optional.empty());
    }

    /** In epoch 5. */
    private static PartitionState state(OptionalInt leader, Set<Integer> isr, Optional<Reassignment> reassignment) {
        return new PartitionState(
                0,
                List.of(1, 2, 3),
                leader,
                5,
                isr,
                Set.of(),
                Set.of(),
                Map.of(),
                Map.of(),
                2,
                OptionalInt.empty(),
                Optional.empty(),
                reassignment,
                Set.of(),
                CopyState.NONE);
    }

    private static MetadataImage viewOf(List<PartitionState> partitions) {
        var controller = new BrokerRegistration(
                3,
                3,
                "run",
                1,
                "disk",
                OptionalLong.empty(),
                Map.of("GRPC", new Address("127.0.0.1", 1)),
                Optional.empty(),
                false,
                Set.of());
        return new MetadataImage(
                "cluster",
                FeatureLevel.V1,
                new Versioned<>(Revision.NONE, 0),
                new ControllerRegistration(1, OptionalLong.of(3)),
                new Versioned<>(3L, 0),
                Map.of(3, new Versioned<>(controller, 0)),
                Map.of(),
                Map.of(3, new Versioned<>(new BrokerState(3, 3, "run", BrokerState.Status.ACTIVE, Set.of()), 0)),
                Map.of(),
                Map.of("orders", new TopicImage("orders", ORDERS, 0, Map.of(), partitions, Optional.empty())),
                List.of(),
                List.of(),
                AccessRules.NONE,
                LiveSettings.NONE,
                Map.of());
    }
}
