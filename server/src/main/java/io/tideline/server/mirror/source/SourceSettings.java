package io.tideline.server.mirror.source;

import java.util.Map;
import java.util.Set;

/**
 * The settings of a source's topic.
 *
 * @param overridden the names that are set on the topic itself. The other values come from the source's brokers
 */
public record SourceSettings(Map<String, String> inEffect, Set<String> overridden) {
    /** Stands for the settings of a topic on which the login lacks DescribeConfigs. Real ones are never empty. */
    public static final SourceSettings DENIED = new SourceSettings(Map.of(), Set.of());
}
