package io.tideline.server.kafka;

import io.tideline.server.kafka.admin.ConfigDescriptions;
import io.tideline.server.kafka.records.FetchSessionBudget;

/** The state that the handlers of all Kafka connections share. */
record HandlerContext(KafkaListeners.Host host, FetchSessionBudget sessions, int maxFetchBytes) {
    ConfigDescriptions configs() {
        return new ConfigDescriptions(host.declared(), host.settings());
    }
}
