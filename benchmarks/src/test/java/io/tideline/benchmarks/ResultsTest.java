package io.tideline.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.chaos.load.Throughput;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ResultsTest {
    private final Results results = new Results();

    @Test
    void showsMedianRangeAndRatioToKafka() {
        List.of(300, 90, 100)
                .forEach(rate -> results.add(SystemUnderTest.TIDELINE, BenchmarkWorkload.CONSUME, sampleAt(rate)));
        List.of(50, 40, 30)
                .forEach(rate -> results.add(SystemUnderTest.KAFKA, BenchmarkWorkload.CONSUME, sampleAt(rate)));

        assertThat(rows())
                .contains(
                        "consume|MB/s|tideline|100|90.0 - 300|2.50x",
                        "consume|MB/s|kafka|40.0|30.0 - 50.0",
                        "consume|server CPU, s/GB|tideline|10.0|3.33 - 11.1|0.40x");
    }

    @Test
    void hasNoRatioWithoutKafka() {
        results.add(SystemUnderTest.TIDELINE, BenchmarkWorkload.DEFAULT, sampleAt(7));

        assertThat(rows()).contains("default|MB/s|tideline|7.00|7.00 - 7.00");
    }

    @Test
    void judgesATargetByTheMediansAndGivesTheWidestRange() {
        List.of(300, 90, 100)
                .forEach(rate -> results.add(
                        SystemUnderTest.TIDELINE_WITH_KAFKA_CLIENT, BenchmarkWorkload.DEFAULT, sampleAt(rate)));
        List.of(60, 50, 30)
                .forEach(rate -> results.add(SystemUnderTest.KAFKA, BenchmarkWorkload.DEFAULT, sampleAt(rate)));
        results.add(SystemUnderTest.TIDELINE, BenchmarkWorkload.DEFAULT, sampleAt(99));

        assertThat(new BenchmarkReport(results, "").toMarkdown().lines())
                .contains(
                        "| Default producer, MB/s | 100 | 50.0 | at least 2× | 2.00× | 1.50–10.0 | yes |",
                        "| Resident memory under load, MiB | 1.00 | 1.00 | at most 0.5× | 1.00× | 1.00–1.00 | no |",
                        "| Default producer, MB/s | 99.0 | 100 | at least 1× | 0.99× | 0.33–1.10 | no |");
    }

    @Test
    void comparesASecureContenderWithTheSameClientInPlain() {
        results.add(SystemUnderTest.TIDELINE, BenchmarkWorkload.DEFAULT, sampleAt(200));
        results.add(SystemUnderTest.TIDELINE_WITH_KAFKA_CLIENT, BenchmarkWorkload.DEFAULT, sampleAt(100));
        results.add(SystemUnderTest.SECURE_TIDELINE_WITH_KAFKA_CLIENT, BenchmarkWorkload.DEFAULT, sampleAt(80));

        assertThat(results.costOfSecurity().toMarkdown().lines())
                .contains("| default | MB/s | Kafka's | 80.0 | 100 | 0.80× | 0.80–0.80 |");
    }

    private List<String> rows() {
        return results.everyFigure()
                .toText()
                .lines()
                .map(row -> row.replaceAll(" {2,}", "|"))
                .toList();
    }

    /** Two rounds of a second each, with the servers using one core. */
    private static Sample sampleAt(int megabytesPerSecond) {
        var sample = new Sample();
        Duration second = Duration.ofSeconds(1);
        for (int round = 0; round < 2; round++) {
            sample.add(new Throughput(1_000, megabytesPerSecond * 1_000_000L, second), second, second, 1 << 20);
        }
        return sample;
    }
}
