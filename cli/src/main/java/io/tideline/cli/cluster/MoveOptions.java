package io.tideline.cli.cluster;

import io.tideline.cli.console.ByteCounts;
import io.tideline.coordinator.cluster.controller.ReassignPartitions;
import io.tideline.testkit.console.UsageException;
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
        if (throttle.equals("off")) {
            return OptionalLong.empty();
        }
        long rate;
        try {
            rate = ByteCounts.parse(throttle);
        } catch (IllegalArgumentException e) {
            throw new UsageException("--throttle: " + e.getMessage() + ", or off.");
        }
        if (rate < ReassignPartitions.MIN_BYTES_PER_SECOND) {
            throw new UsageException("--throttle must be at least 64KiB, or off, but is " + throttle + ".");
        }
        return OptionalLong.of(rate);
    }
}
