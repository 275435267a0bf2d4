package io.tideline.cli.mirror;

import static io.tideline.testkit.console.ProgressCounter.countOf;

import io.tideline.client.MirrorComparison;
import io.tideline.client.MirrorDescription;
import io.tideline.client.Mirrors;
import io.tideline.client.TopicPartition;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToLongFunction;

/**
 * The comparison of all of a mirror's partitions with the source.
 *
 * @param gaps a sentence for each reason why the source may have more than was compared
 * @param unchecked the records that one side lacks, which compaction may or may not have removed
 */
record Verification(Map<TopicPartition, MirrorComparison> partitions, List<String> gaps, long unchecked) {
    static Verification run(Mirrors mirrors, String name, Console console) {
        MirrorDescription mirror = mirrors.describe(name);
        List<MirrorDescription.Partition> all = mirror.partitions();
        if (all.isEmpty()) {
            throw new CommandFailure("Mirror %s has no topics yet, so there is nothing to compare.".formatted(name));
        }
        Map<TopicPartition, MirrorComparison> compared = new LinkedHashMap<>();
        var records = new AtomicLong();
        try (var progress = new ProgressLine(console)) {
            for (MirrorDescription.Partition partition : all) {
                MirrorComparison comparison = mirrors.verify(
                        name,
                        partition.name(),
                        more -> progress.set("%s compared, in partition %d of %d"
                                .formatted(
                                        countOf(records.addAndGet(more), "record"), compared.size() + 1, all.size())));
                compared.put(partition.name(), comparison);
            }
        }
        return new Verification(
                compared,
                gapsIn(mirror),
                compared.values().stream()
                        .mapToLong(MirrorComparison::uncheckedRecords)
                        .sum());
    }

    private static List<String> gapsIn(MirrorDescription mirror) {
        List<String> gaps = new ArrayList<>();
        OptionalLong lag = new MirrorTotals(mirror.partitions()).lagRecords();
        if (lag.isEmpty()) {
            gaps.add("It is not known how far the copy is behind.");
        } else if (lag.getAsLong() > 0) {
            gaps.add("The copy was %s behind when the comparison began.".formatted(countOf(lag.getAsLong(), "record")));
        }
        if (!mirror.hasEveryTopic()) {
            gaps.add("Some topics may have no copy yet.");
        }
        gaps.addAll(mirror.problems());
        return gaps;
    }

    boolean isIdentical() {
        return total(MirrorComparison::differentRecords) == 0 && differences().isEmpty();
    }

    long total(ToLongFunction<MirrorComparison> count) {
        return partitions.values().stream().mapToLong(count).sum();
    }

    List<String> differences() {
        return partitions.values().stream()
                .flatMap(comparison -> comparison.differences().stream())
                .toList();
    }
}
