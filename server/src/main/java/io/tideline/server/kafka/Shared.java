package io.tideline.server.kafka;

import io.tideline.server.kafka.admin.Configs;
import io.tideline.server.kafka.records.SessionBudget;

/** What the handlers of all connections have in common. */
record Shared(KafkaListeners.Host host, SessionBudget sessions, int maxFetchBytes) {
    Configs configs() {
        return new Configs(host.declared(), host.settings());
    }
}
