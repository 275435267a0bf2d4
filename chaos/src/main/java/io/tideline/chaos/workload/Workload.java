package io.tideline.chaos.workload;

import io.tideline.chaos.history.History;
import io.tideline.client.NewTopic;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Clients that run beside the faults, with the checks of what they saw. One thread calls the methods, in this order. */
public interface Workload extends AutoCloseable {
    /**
     * What a workload is given to run with.
     *
     * @param clientSettings what every client needs to reach the cluster
     * @param directory for the workload's history, which belongs on disk and not in memory
     */
    record Site(Map<String, String> clientSettings, Path directory, History history) {
        public Map<String, String> settingsWith(Map<String, String> own) {
            Map<String, String> settings = new HashMap<>(clientSettings);
            settings.putAll(own);
            return settings;
        }
    }

    /** The topics to create for it. The run compares their replicas at the end, so they must not be compacted. */
    List<NewTopic> topics();

    /** The groups that it uses, which are not the user's. */
    default Set<String> groups() {
        return Set.of();
    }

    /** Returns once its clients are at work. No fault has been injected yet. */
    void start(Site site) throws IOException, InterruptedException;

    /** Called after the faults. Stops writing and reads to the end, or reports {@link Check#NO_CONVERGENCE}. */
    void finish(Duration patience) throws IOException, InterruptedException;

    /** Called once the brokers are down. Records in the {@link Verdict} which checks it made, and what they found. */
    void check(FinalLogs logs) throws IOException;

    /** Ends its threads, at whatever step the run has stopped. */
    @Override
    void close() throws IOException;
}
