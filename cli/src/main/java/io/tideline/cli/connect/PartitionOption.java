package io.tideline.cli.connect;

import io.tideline.client.TopicPartition;
import io.tideline.testkit.console.CommandFailure;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The partitions that the option {@code -p} selects. */
public final class PartitionOption {
    private PartitionOption() {}

    /** One of a topic's partitions, or all of them if none was chosen. */
    public static List<TopicPartition> select(@Nullable Integer chosen, List<TopicPartition> all) {
        if (chosen == null) {
            return all;
        }
        if (chosen < 0 || chosen >= all.size()) {
            String range = all.size() == 1 ? "Its only partition is 0" : "Its partitions are 0 to " + (all.size() - 1);
            throw new CommandFailure(
                    "Topic '%s' has no partition %d. %s.".formatted(all.get(0).topic(), chosen, range));
        }
        return List.of(all.get(chosen));
    }
}
