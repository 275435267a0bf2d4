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

    void add(SystemUnderTest contender, BenchmarkWorkload workload, Sample sample) {
        samples.computeIfAbsent(workload, key -> new EnumMap<>(SystemUnderTest.class))
                .computeIfAbsent(contender, key -> new ArrayList<>())
                .add(sample);
    }

    /** Empty if it was not measured. */
    Optional<MedianAndRange> of(SystemUnderTest contender, BenchmarkWorkload workload, Metric metric) {
        return Optional.ofNullable(samples.getOrDefault(workload, Map.of()).get(contender))
                .map(taken -> MedianAndRange.of(taken.stream().map(metric::in).toList()));
    }

    ResultTable everyFigure() {
        var grid = new ResultTable("Workload", "Metric", "Contender", "Median", "Range", "To Kafka");
        forEachFigure((workload, metric, contender, figure) -> grid.add(
                workload,
                metric,
                contender,
                figure.medianText(),
                figure.rangeText(),
                of(SystemUnderTest.KAFKA, workload, metric)
                        .filter(any -> contender != SystemUnderTest.KAFKA)
                        .map(kafka -> figure.over(kafka).ratioText())
                        .orElse("")));
        return grid;
    }

    ResultTable costOfSecurity() {
        var grid = new ResultTable("Workload", "Metric", "Client", "Secure", "Plain", "Ratio", "Range");
        forEachFigure((workload, metric, contender, secure) -> contender
                .withoutSecurity()
                .flatMap(other -> of(other, workload, metric))
                .filter(any -> metric != Metric.RECORDS)
                .ifPresent(plain -> grid.add(
                        workload,
                        metric,
                        contender.usesKafkaClient() ? "Kafka's" : "own",
                        secure.medianText(),
                        plain.medianText(),
                        secure.over(plain).ratioText(),
                        secure.over(plain).rangeText())));
        return grid;
    }

    private void forEachFigure(Visitor visitor) {
        samples.forEach((workload, byContender) -> {
            for (Metric metric : Metric.of(workload)) {
                for (SystemUnderTest contender : byContender.keySet()) {
                    visitor.visit(
                            workload,
                            metric,
                            contender,
                            of(contender, workload, metric).orElseThrow());
                }
            }
        });
    }

    private interface Visitor {
        void visit(BenchmarkWorkload workload, Metric metric, SystemUnderTest contender, MedianAndRange figure);
    }
}
