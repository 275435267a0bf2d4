package io.tideline.benchmarks;

import static io.tideline.benchmarks.EmbeddedLaunch.EMBEDDED_KAFKA;
import static io.tideline.benchmarks.EmbeddedLaunch.RESULT;
import static io.tideline.benchmarks.EmbeddedLaunch.TEST_KIT;

import com.google.common.base.Splitter;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.UsageException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The benchmark of how soon a test can use an embedded cluster: the published test kit beside Spring's broker. */
@Command(
        name = "testkit",
        sortOptions = false,
        description = "Times a new JVM until a group has read a record, and then a second cluster in that JVM: three"
                + " brokers of tideline-testkit, and the one broker of Spring's @EmbeddedKafka.")
final class TestKitBenchmark implements Callable<Integer> {
    private static final List<String> CONTENDERS = List.of(TEST_KIT, EMBEDDED_KAFKA);
    private static final List<String> STEPS =
            List.of("New JVM, cluster up", "New JVM, record read", "Second cluster, up", "Second cluster, record read");

    private final Console console = Console.ofThisProcess();
    /** For each contender's runs, the seconds of each of the steps. */
    private final ListMultimap<String, List<Double>> runs = ArrayListMultimap.create();

    @Option(names = "--repeats", paramLabel = "N", description = "Default: 7.")
    private int repeats = 7;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    boolean help;

    @Override
    public Integer call() throws IOException, InterruptedException {
        UsageException.requireAtLeast(1, repeats, "--repeats");
        console.println("Seconds of each run: " + String.join("; ", STEPS));
        for (int repeat = 1; repeat <= repeats; repeat++) {
            // The order alternates, so that a drift of the machine affects both alike.
            for (String contender : repeat % 2 == 1 ? CONTENDERS : Lists.reverse(CONTENDERS)) {
                List<Double> seconds = launch(contender);
                runs.put(contender, seconds);
                console.println("%-16s %s".formatted(contender, Lists.transform(seconds, MedianAndRange::figure)));
            }
        }
        var table = new ResultTable("Step", "Contender", "Median, s", "Range", "To EmbeddedKafka");
        for (int step = 0; step < STEPS.size(); step++) {
            for (String contender : CONTENDERS) {
                MedianAndRange time = timeOf(contender, step);
                String ratio = time.over(timeOf(EMBEDDED_KAFKA, step)).ratioText();
                table.add(STEPS.get(step), contender, time.medianText(), time.rangeText(), ratio);
            }
        }
        console.println("%n%s %d runs of each.%n%n%s".formatted(Workspace.machine(), repeats, table.toText()));
        return 0;
    }

    private MedianAndRange timeOf(String contender, int step) {
        return MedianAndRange.of(Lists.transform(runs.get(contender), run -> run.get(step)));
    }

    /** Both get the same class path and the JVM's default options, as under Surefire, and log only errors. */
    private static List<Double> launch(String contender) throws IOException, InterruptedException {
        String output = Subprocess.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
                        "-cp",
                        Path.of(System.getProperty("tideline.root", "."), "benchmarks/target/embedded") + "/*",
                        EmbeddedLaunch.class.getName(),
                        contender,
                        String.valueOf(System.currentTimeMillis()))
                .run();
        List<Double> seconds = output.lines()
                .filter(line -> line.startsWith(RESULT))
                .flatMap(line -> Splitter.on(' ').splitToStream(line.substring(RESULT.length())))
                .map(millis -> Long.parseLong(millis) / 1000.0)
                .toList();
        if (seconds.size() != STEPS.size()) {
            throw new CommandFailure("%s did not report its times: %s".formatted(contender, output.strip()));
        }
        return seconds;
    }
}
