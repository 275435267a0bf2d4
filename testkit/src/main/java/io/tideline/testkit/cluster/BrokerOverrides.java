package io.tideline.testkit.cluster;

import java.util.List;
import java.util.Map;

/** One broker's own settings, which override all others, and JVM options. They route its traffic through proxies. */
public record BrokerOverrides(Map<String, String> settings, List<String> javaOptions) {
    static final BrokerOverrides NONE = new BrokerOverrides(Map.of(), List.of());
}
