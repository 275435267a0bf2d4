package io.tideline.benchmarks;

import io.tideline.testkit.process.Await;
import java.io.IOException;
import java.util.Map;

/** A topic on a new Tideline cluster that can be written at full speed for any length of time. */
final class EndlessTopic {
    static final String NAME = "endless";

    /** With these, retention keeps the logs to about 5 GiB in all. */
    private static final Map<String, String> RETENTION = Map.of(
            "log.segment.bytes",
            String.valueOf(128 << 20),
            "log.retention.bytes",
            String.valueOf(128 << 20),
            "log.retention.check.interval.ms",
            "1000",
            "log.segment.delete.delay.ms",
            Testbed.DELETE_DELAY_MS);

    interface Measurement {
        void runOn(TidelineTestbed testbed) throws IOException, InterruptedException;
    }

    private EndlessTopic() {}

    /** Runs the measurement once every replica is in sync, and then stops the cluster. */
    static void use(Workspace workspace, Measurement measurement) throws IOException, InterruptedException {

        workspace.use("tideline", files -> {
            try (var testbed = workspace.tideline(files, RETENTION)) {
                testbed.start();
                testbed.createTopic(NAME, BenchmarkWorkload.PARTITIONS, BenchmarkWorkload.DEFAULT.topicSettings());
                Await.until("the topic", () -> testbed.isInSync(NAME));
                measurement.runOn(testbed);
            }
        });
    }
}
