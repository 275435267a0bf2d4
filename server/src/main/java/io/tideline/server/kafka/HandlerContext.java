package io.tideline.server.kafka;

import io.tideline.server.kafka.admin.ConfigDescriptions;
import io.tideline.server.kafka.records.FetchSessionBudget;

/** What the handlers of all connections have in common. */
record HandlerContext(KafkaListeners.Host host, FetchSessionBudget sessions, int maxFetchBytes) {
    ConfigDescriptions configs() {
        return new ConfigDescriptions(host.declared(), host.settings());
    }
}
