package io.tideline.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A JDK Flight Recorder profile of running brokers. */
record FlightRecording(List<ProcessHandle> brokers, Path directory, String name) {
    void start() throws IOException, InterruptedException {
        for (ProcessHandle broker : brokers) {
            Subprocess.jcmd(broker)
                    .with("JFR.start", "name=benchmark", "settings=profile")
                    .run();
        }
    }

    /** Writes {@code NAME-broker-N.jfr} for each broker. */
    void save() throws IOException, InterruptedException {
        Files.createDirectories(directory);
        for (int i = 0; i < brokers.size(); i++) {
            Path file = directory.toAbsolutePath().resolve(name + "-broker-" + (i + 1) + ".jfr");
            Subprocess.jcmd(brokers.get(i))
                    .with("JFR.stop", "name=benchmark", "filename=\"" + file + "\"")
                    .run();
        }
    }
}
