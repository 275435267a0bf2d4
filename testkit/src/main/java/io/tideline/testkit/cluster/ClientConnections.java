package io.tideline.testkit.cluster;

import io.tideline.client.Consumer;
import io.tideline.client.TopicPartition;
import io.tideline.client.internal.cluster.ConnectionSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Helpers that reach a cluster with the settings of any kind of client. */
public final class ClientConnections {
    private ClientConnections() {}

    /** The part of one client's settings that a client of any other kind takes too. */
    public static Map<String, String> connectionPartOf(Map<String, String> settings) {
        Map<String, String> part = new HashMap<>(settings);
        part.keySet()
                .retainAll(ConnectionSettings.plus("connection").all().stream()
                        .map(setting -> setting.name())
                        .toList());
        return part;
    }

    public static List<TopicPartition> partitionsOf(String topic, Map<String, String> anyClientSettings) {
        try (Consumer consumer = Consumer.create(connectionPartOf(anyClientSettings))) {
            return consumer.partitionsFor(topic);
        }
    }
}
