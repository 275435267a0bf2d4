package io.tideline.cli.connect;

import io.tideline.client.NewTopic;
import io.tideline.testkit.console.UsageException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of a command that creates a topic. */
public final class NewTopicOptions {
    @Option(
            names = {"-p", "--partitions"},
            paramLabel = "N",
            description = "How many partitions.")
    private @Nullable Integer partitions;

    @Option(
            names = {"-r", "--replication-factor"},
            paramLabel = "N",
            description = "How many brokers hold each partition.")
    private @Nullable Integer replicationFactor;

    @Option(
            names = {"-c", "--topic-config"},
            paramLabel = "KEY=VALUE",
            description = "A topic setting, such as min.insync.replicas=2.")
    private Map<String, String> settings = new LinkedHashMap<>();

    /** Overrides the parts of {@code defaults} that were given. */
    public NewTopic applyTo(NewTopic defaults) {
        NewTopic topic = defaults.withSettings(settings);
        if (partitions != null) {
            UsageException.requireAtLeast(1, partitions, "The number of partitions");
            topic = topic.withPartitions(partitions);
        }
        if (replicationFactor != null) {
            UsageException.requireAtLeast(1, replicationFactor, "The replication factor");
            topic = topic.withReplicationFactor(replicationFactor);
        }
        return topic;
    }
}
