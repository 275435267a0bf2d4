package io.tideline.benchmarks;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Every sample taken so far, and the tables of their medians, ranges and ratios. */
final class Results {
    private final Map<Workload, Map<Contender, List<Sample>>> samples = new EnumMap<>(Workload.class);

    void add(Contender contender, Workload workload, Sample sample) {
        samples.computeIfAbsent(workload, key -> new EnumMap<>(Contender.class))
                .computeIfAbsent(contender, key -> new ArrayList<>())
                .add(sample);
    }

    /** Empty if it was not measured. */
    Optional<Spread> of(Contender contender, Workload workload, Metric metric) {
        return Optional.ofNullable(samples.getOrDefault(workload, Map.of()).get(contender))
                .map(taken -> Spread.of(taken.stream().map(metric::in).toList()));
    }

    Grid everyFigure() {
        var grid = new Grid("Workload", "Metric", "Contender", "Median", "Range", "To Kafka");
        forEachFigure((workload, metric, contender, figure) -> grid.add(
                workload,
                metric,
                contender,
                figure.medianText(),
                figure.rangeText(),
                of(Contender.KAFKA, workload, metric)
                        .filter(any -> contender != Contender.KAFKA)
                        .map(kafka -> figure.over(kafka).ratioText())
                        .orElse("")));
        return grid;
    }

    Grid costOfSecurity() {
        var grid = new Grid("Workload", "Metric", "Client", "Secure", "Plain", "Ratio", "Range");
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
                for (Contender contender : byContender.keySet()) {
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
        void visit(Workload workload, Metric metric, Contender contender, Spread figure);
    }
}
