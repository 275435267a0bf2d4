package io.tideline.server.monitor;

import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;

/** The gauges of one scrape. They are rebuilt each time, so a series vanishes with its topic, group or leadership. */
final class ScrapeSeries {
    /** The gauges, by name. Those that begin with {@code kafka} have kafka_exporter's names and labels. */
    enum Name {
        TIDELINE_ZOOKEEPER_CONNECTED("1 if this broker is in touch with ZooKeeper"),
        TIDELINE_CONTROLLER_ACTIVE("1 if this broker is the controller, and in touch with ZooKeeper"),
        TIDELINE_CONTROLLER_EPOCH("Rises with each change of controller"),
        TIDELINE_INCIDENTS("Lost records, unclean elections and data set aside, until an operator clears them"),
        TIDELINE_DISK_ONLINE("0 if the log directory has failed"),
        TIDELINE_DISK_CAPACITY_BYTES("The size of the log directory's file system"),
        TIDELINE_DISK_FREE_BYTES("What is left of it"),
        TIDELINE_LOG_SIZE_BYTES("The batches of a topic that this broker stores"),
        TIDELINE_SCRAPE_OMITTED("Groups and offsets that this scrape has no room for, and brokers that did not report"),

        KAFKA_BROKERS("Live brokers"),
        KAFKA_BROKER_INFO("1 for each live broker"),
        KAFKA_TOPIC_PARTITIONS("A topic's partitions"),
        TIDELINE_BROKER_UP("1 if the broker is live, for each that has joined and is not decommissioned"),
        TIDELINE_PARTITIONS_OFFLINE("Partitions with no leader"),

        KAFKA_TOPIC_PARTITION_LEADER("The leader's id, or -1"),
        KAFKA_TOPIC_PARTITION_LEADER_IS_PREFERRED("1 if the first replica leads"),
        KAFKA_TOPIC_PARTITION_REPLICAS("Replicas"),
        KAFKA_TOPIC_PARTITION_IN_SYNC_REPLICA("Replicas in the ISR"),
        KAFKA_TOPIC_PARTITION_UNDER_REPLICATED_PARTITION("1 if a replica is out of sync"),
        KAFKA_TOPIC_PARTITION_OLDEST_OFFSET("The log start offset"),
        KAFKA_TOPIC_PARTITION_CURRENT_OFFSET("The high watermark"),
        TIDELINE_PARTITION_LAST_STABLE_OFFSET("Where read_committed consumers stop"),
        TIDELINE_PARTITION_END_OFFSET("A replica's log end offset, as its leader last heard it"),

        TIDELINE_MIRROR_LAG_RECORDS("The offsets that the source has, and the copy does not yet"),
        TIDELINE_MIRROR_LAG_SECONDS("How long ago the copy last had all that the source had"),
        TIDELINE_MIRROR_STOPPED("1 if copying has stopped, because the copy would differ from the source"),
        TIDELINE_MIRROR_WRITTEN_AFTER_PROMOTION_RECORDS("The offsets that the source has beyond the promoted copy"),
        TIDELINE_MIRROR_PROBLEMS("What this broker knows to be wrong with a mirror"),

        KAFKA_CONSUMERGROUP_MEMBERS("A group's members"),
        KAFKA_CONSUMERGROUP_CURRENT_OFFSET("The committed offset"),
        KAFKA_CONSUMERGROUP_CURRENT_OFFSET_SUM("The committed offsets in a topic, added up"),
        KAFKA_CONSUMERGROUP_LAG("The high watermark less the committed offset"),
        KAFKA_CONSUMERGROUP_LAG_SUM("The lag in a topic, added up");

        private final String help;

        Name(String help) {
            this.help = help;
        }
    }

    private final Map<Name, GaugeSnapshot.Builder> gauges = new EnumMap<>(Name.class);

    void add(Name name, Labels labels, long value) {
        gauges.computeIfAbsent(
                        name,
                        first -> GaugeSnapshot.builder()
                                .name(name.name().toLowerCase(Locale.ROOT))
                                .help(name.help))
                .dataPoint(GaugeDataPointSnapshot.builder()
                        .labels(labels)
                        .value((double) value)
                        .build());
    }

    void add(Name name, Labels labels, boolean value) {
        add(name, labels, value ? 1 : 0);
    }

    MetricSnapshots finish() {
        return new MetricSnapshots(gauges.values().stream()
                .<MetricSnapshot>map(GaugeSnapshot.Builder::build)
                .toList());
    }
}
