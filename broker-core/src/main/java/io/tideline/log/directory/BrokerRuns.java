package io.tideline.log.directory;

import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The file in a log directory that names the latest runs of the broker on it. A copy of a directory has the same id as the
 * original, but lacks the runs that came after it, and so cannot pass for the original.
 */
public final class BrokerRuns {
    private static final Logger LOG = LoggerFactory.getLogger(BrokerRuns.class);
    private static final String FILE_NAME = "broker-runs";
    private static final String HEADER = "version: 0";
    private static final int MAX_RUNS = 32;

    /** The run that the cluster last admitted, and the ids of the directories that had recorded it. */
    public record LastRun(String incarnation, Set<String> directories) {}

    private BrokerRuns() {}

    /** Durably adds a run. A directory that turns out to be an outdated copy first gets a new directory id. */
    public static void record(LogDirectory directory, String incarnation, Optional<LastRun> last) throws IOException {
        Path file = directory.path().resolve(FILE_NAME);
        List<String> lines = directory.disk().exists(file)
                ? directory.disk().readText(file).lines().toList()
                : List.of();
        if (lines.contains(incarnation)) {
            return;
        }
        DirectoryIdentity identity = directory.identity().orElseThrow();
        // A file that is missing or unreadable proves nothing.
        if (lines.contains(HEADER)
                && last.filter(run -> run.directories().contains(identity.directoryId())
                                && !lines.contains(run.incarnation()))
                        .isPresent()) {
            LOG.warn(
                    "{} is an outdated copy of this broker's log directory, and gets a directory id of its own",
                    directory.path());
            directory.writeIdentity(
                    new DirectoryIdentity(identity.brokerId(), UUID.randomUUID().toString(), identity.clusterId()));
        }
        Set<String> runs = new LinkedHashSet<>(List.of(HEADER, incarnation));
        // The last admitted run is kept, however often the broker starts without being admitted.
        last.map(LastRun::incarnation).filter(lines::contains).ifPresent(runs::add);
        lines.stream().skip(1).limit(MAX_RUNS).forEach(runs::add);
        directory.disk().replace(file, String.join("\n", runs) + "\n");
    }
}
