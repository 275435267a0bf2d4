package io.tideline.benchmarks;

import com.google.common.math.Quantiles;
import io.tideline.testkit.console.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/** The results of the failover trials so far, and the table of their medians and maxima. */
final class FailoverResults {
    private final Map<FailoverFault, Row> faults = new EnumMap<>(FailoverFault.class);
    private final Map<String, Row> recoveries = new TreeMap<>();
    private final List<ClusterChangeCounts> changesUnderCuts = new ArrayList<>();

    private static final class Row {
        final Map<SystemUnderTest, List<Long>> millis = new EnumMap<>(SystemUnderTest.class);

        void add(Map<SystemUnderTest, Duration> gaps) {
            gaps.forEach((system, gap) ->
                    millis.computeIfAbsent(system, first -> new ArrayList<>()).add(gap.toMillis()));
        }

        void addTo(Table table, Object name) {
            millis.forEach((system, all) -> table.add(
                    name, system, all.size(), Math.round(Quantiles.median().compute(all)), Collections.max(all)));
        }
    }

    void add(FailoverFault fault, FailoverTrials.Outcome outcome) {
        String suffix = fault == FailoverFault.KILL_1000 ? "-1000" : "";
        faults.computeIfAbsent(fault, first -> new Row()).add(outcome.fault());
        recoveries.computeIfAbsent("rejoin" + suffix, first -> new Row()).add(outcome.rejoin());
        recoveries.computeIfAbsent("hand-back" + suffix, first -> new Row()).add(outcome.handBack());
        outcome.changes().ifPresent(changesUnderCuts::add);
    }

    static String describe(FailoverTrials.Outcome outcome) {
        String gaps = outcome.fault().entrySet().stream()
                .map(gap -> gap.getKey() + " " + gap.getValue().toMillis() + " ms")
                .collect(Collectors.joining(", "));
        return "broker %d: %s%s"
                .formatted(
                        outcome.victim(),
                        gaps,
                        outcome.changes().map(changes -> "; " + changes).orElse(""));
    }

    @Override
    public String toString() {
        var table = new Table("EVENT", "CONTENDER", "TRIALS", "MEDIAN MS", "MAX MS");
        faults.forEach((fault, row) -> row.addTo(table, fault));
        recoveries.forEach((name, row) -> row.addTo(table, name));
        return changesUnderCuts.isEmpty()
                ? table.toString()
                : "%s\n\nWhile links were cut, in all trials together: %d elections and %d changes of controller."
                        .formatted(
                                table,
                                total(ClusterChangeCounts::elections),
                                total(ClusterChangeCounts::controllerChanges));
    }

    private long total(ToLongFunction<ClusterChangeCounts> count) {
        return changesUnderCuts.stream().mapToLong(count).sum();
    }
}
