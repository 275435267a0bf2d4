package io.tideline.benchmarks;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Every sample taken so far, and the tables of their medians, ranges and ratios. */
final class Results {
    private final Map<BenchmarkWorkload, Map<SystemUnderTest, List<Sample>>> samples =
            new EnumMap<>(BenchmarkWorkload.class);

    void add(SystemUnderTest system, BenchmarkWorkload workload, Sample sample) {
        samples.computeIfAbsent(workload, key -> new EnumMap<>(SystemUnderTest.class))
                .computeIfAbsent(system, key -> new ArrayList<>())
                .add(sample);
    }

    /** Empty if it was not measured. */
    Optional<MedianAndRange> of(SystemUnderTest system, BenchmarkWorkload workload, Metric metric) {
        return Optional.ofNullable(samples.getOrDefault(workload, Map.of()).get(system))
                .map(taken -> MedianAndRange.of(taken.stream().map(metric::in).toList()));
    }

    ResultTable everyFigure() {
        var table = new ResultTable("Workload", "Metric", "Contender", "Median", "Range", "To Kafka");
        forEachFigure((workload, metric, system, figure) -> table.add(
                workload,
                metric,
                system,
                figure.medianText(),
                figure.rangeText(),
                of(SystemUnderTest.KAFKA, workload, metric)
                        .filter(any -> system != SystemUnderTest.KAFKA)
                        .map(kafka -> figure.over(kafka).ratioText())
                        .orElse("")));
        return table;
    }

    ResultTable costOfSecurity() {
        var table = new ResultTable("Workload", "Metric", "Client", "Secure", "Plain", "Ratio", "Range");
        forEachFigure((workload, metric, system, secure) -> system.withoutSecurity()
                .flatMap(other -> of(other, workload, metric))
                .filter(any -> metric != Metric.RECORDS)
                .ifPresent(plain -> table.add(
                        workload,
                        metric,
                        system.usesKafkaClient() ? "Kafka's" : "own",
                        secure.medianText(),
                        plain.medianText(),
                        secure.over(plain).ratioText(),
                        secure.over(plain).rangeText())));
        return table;
    }

    private void forEachFigure(Visitor visitor) {
        samples.forEach((workload, bySystem) -> {
            for (Metric metric : Metric.of(workload)) {
                for (SystemUnderTest system : bySystem.keySet()) {
                    visitor.visit(
                            workload,
                            metric,
                            system,
                            of(system, workload, metric).orElseThrow());
                }
            }
        });
    }

    private interface Visitor {
        void visit(BenchmarkWorkload workload, Metric metric, SystemUnderTest system, MedianAndRange figure);
    }
}
