package io.tideline.server.platform;

import io.tideline.coordinator.cluster.controller.Controller;
import io.tideline.model.Address;
import io.tideline.server.memory.MemoryPlan;
import io.tideline.settings.Settings;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/**
 * The configuration of a broker, parsed from its settings.
 *
 * @param advertised addresses for others to use, by listener name
 * @param settings all of the broker's, which give each topic's log its defaults
 */
public record BrokerConfig(
        int id,
        Map<String, Address> advertised,
        Optional<String> rack,
        Duration lagLimit,
        Duration silenceLimit,
        Duration joinTimeout,
        Duration stallLimit,
        Duration probeLimit,
        TopicDefaults topicDefaults,
        Controller.Policy controllerPolicy,
        boolean checksAcls,
        MemoryPlan memory,
        Settings settings) {

    public record TopicDefaults(int partitions, int replicationFactor) {}
}
