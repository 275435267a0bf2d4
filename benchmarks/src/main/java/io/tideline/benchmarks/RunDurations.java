package io.tideline.benchmarks;

import io.tideline.testkit.console.UsageException;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how long a comparison takes. */
final class RunDurations {
    @Option(
            names = "--quick",
            description = "Changes the next four defaults to 1m, 3s, 1 and 256. Kafka is not warm by then.")
    private boolean quick;

    @Option(names = "--warmup", paramLabel = "TIME", description = "Of each system's brokers. Default: 5m.")
    private @Nullable Duration warmup;

    @Option(names = "--duration", paramLabel = "TIME", description = "Of each repeat of a workload. Default: 5s.")
    private @Nullable Duration duration;

    @Option(names = "--repeats", paramLabel = "N", description = "Default: 3.")
    private @Nullable Integer repeats;

    @Option(names = "--backlog", paramLabel = "MIB", description = "What consume and cold-backlog read. Default: 1024.")
    private @Nullable Integer backlog;

    void check() {
        UsageException.requireAtLeast(1, repeats(), "--repeats");
        UsageException.requireAtLeast(1, duration().toSeconds(), "--duration, in seconds,");
        // A smaller backlog takes too little CPU time for the system's clock to measure.
        UsageException.requireAtLeast(64, backlogMebibytes(), "--backlog");
    }

    Duration warmup() {
        return Objects.requireNonNullElse(warmup, Duration.ofMinutes(quick ? 1 : 5));
    }

    Duration duration() {
        return Objects.requireNonNullElse(duration, Duration.ofSeconds(quick ? 3 : 5));
    }

    int repeats() {
        return Objects.requireNonNullElse(repeats, quick ? 1 : 3);
    }

    int backlogMebibytes() {
        return Objects.requireNonNullElse(backlog, quick ? 256 : 1024);
    }

    @Override
    public String toString() {
        return "Warm-up %d s, then %d x %d s for each workload."
                .formatted(warmup().toSeconds(), repeats(), duration().toSeconds());
    }
}
