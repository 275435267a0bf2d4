package io.tideline.it.mirror;

import java.util.HashMap;
import java.util.Map;

/** The settings with which a Kafka that is mirrored fails over, compacts and forms groups within seconds. */
final class QuickKafkaSettings {
    private QuickKafkaSettings() {}

    static Map<String, String> with(Map<String, String> more) {
        Map<String, String> settings = new HashMap<>(Map.of(
                "auto.create.topics.enable", "false",
                "default.replication.factor", "3",
                "min.insync.replicas", "2",
                "offsets.topic.num.partitions", "3",
                "transaction.state.log.num.partitions", "3",
                "group.initial.rebalance.delay.ms", "0",
                "log.cleaner.backoff.ms", "500",
                "log.cleaner.dedupe.buffer.size", "2097152"));
        settings.putAll(more);
        return settings;
    }
}
