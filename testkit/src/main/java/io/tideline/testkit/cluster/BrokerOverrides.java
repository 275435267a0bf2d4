package io.tideline.testkit.cluster;

import java.util.List;
import java.util.Map;

/** What makes one broker's traffic go by way of proxies: settings that beat all others, and options for its JVM. */
public record BrokerOverrides(Map<String, String> settings, List<String> javaOptions) {
    static final BrokerOverrides NONE = new BrokerOverrides(Map.of(), List.of());
}
