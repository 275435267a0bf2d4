package io.tideline.benchmarks.micro;

import io.tideline.log.Log;
import io.tideline.log.LogContext;
import io.tideline.log.config.LogConfig;
import io.tideline.log.config.LogSettings;
import io.tideline.log.disk.LocalDisk;
import io.tideline.log.manager.LogManager;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.settings.SettingSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** A {@link LogManager} that holds one log, with no broker around it. */
final class StandaloneLog {
    private final Path directory;
    private final LogConfig config;
    private LogManager store;
    private Log log;

    StandaloneLog(Path directory, Map<String, String> topicSettings) throws IOException {
        this.directory = directory;
        this.config = LogSettings.resolve(
                new SettingSet("broker", LogSettings.BROKER).parse(Map.of()),
                new SettingSet("topic", LogSettings.TOPIC).parse(topicSettings));
        this.store = openStore();
        this.log = openLog();
    }

    static StandaloneLog temporary() throws IOException {
        return new StandaloneLog(Files.createTempDirectory("tideline-log"), Map.of());
    }

    Log log() {
        return log;
    }

    LogManager store() {
        return store;
    }

    /** Closes the log cleanly, and opens it again. */
    void restart() throws IOException {
        store.close(OptionalLong.of(1));
        store = openStore();
        log = openLog();
    }

    void close() throws IOException {
        store.close(OptionalLong.empty());
    }

    void delete() throws IOException {
        close();
        new LocalDisk().deleteTree(directory);
    }

    private LogManager openStore() throws IOException {
        return LogManager.open(
                new LocalDisk(), List.of(directory), 1, new LogContext(InstantSource.system(), Runnable::run));
    }

    private Log openLog() throws IOException {
        return store.open(new PartitionName("bench", 0), new TopicId(1, 1), config);
    }
}
