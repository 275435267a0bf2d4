package io.tideline.cli.cluster;

import io.tideline.cli.console.ByteCounts;
import java.util.OptionalLong;
import picocli.CommandLine.Option;

/** The options of every command that moves replicas. */
public final class MoveOptions {
    @Option(
            names = "--throttle",
            paramLabel = "RATE|off",
            description = "How much each leader copies in a second, on top of new records. Default: 50MB.")
    String throttle = "50MB";

    @Option(names = "--dry-run", description = "Only shows the moves.")
    boolean dryRun;

    @Option(names = "--detach", description = "Starts the moves, and does not wait for them.")
    boolean detach;

    public boolean isDryRun() {
        return dryRun;
    }

    OptionalLong bytesPerSecond() {
        return ByteCounts.parseThrottle(throttle);
    }
}
