package io.tideline.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.log.config.LogConfig;
import io.tideline.log.disk.Disk;
import io.tideline.log.disk.LocalDisk;
import io.tideline.log.disk.OutOfDescriptorsException;
import io.tideline.log.disk.TooManyOpenFiles;
import io.tideline.log.manager.LogManager;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.testing.Prerequisites;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real process runs out of file descriptors. It is told so in German, where the system has that translation. */
class OutOfDescriptorsTest {
    @Test
    @Tag("full")
    void noDirectoryFailsInAnyLanguage(@TempDir Path directory) throws Exception {
        Path output = directory.resolve("output");
        var builder = new ProcessBuilder(
                        Prerequisites.program("prlimit").toString(),
                        "--nofile=1024",
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Child.class.getName(),
                        directory.toString())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile());
        // The C library chooses a translation by the locale's name, so any locale will do under a German one.
        Files.createSymbolicLink(directory.resolve("de_DE.UTF-8"), Path.of("/usr/lib/locale/C.utf8"));
        builder.environment()
                .putAll(Map.of("LOCPATH", directory.toString(), "LC_ALL", "de_DE.UTF-8", "LANGUAGE", "de"));
        Process child = builder.start();
        try {
            assertThat(child.waitFor(2, TimeUnit.MINUTES)).isTrue();
            assertThat(child.exitValue()).as(Files.readString(output)).isZero();
        } finally {
            child.destroyForcibly();
        }
    }

    @Test
    void anotherFaultIsNotTakenForAShortage(@TempDir Path directory) {
        assertThatThrownBy(() -> new LocalDisk().open(directory, Disk.Mode.WRITE))
                .isInstanceOf(FileSystemException.class)
                .isNotInstanceOf(OutOfDescriptorsException.class);
    }

    static final class Child {
        private final List<FileChannel> held = new ArrayList<>();

        public static void main(String[] args) throws Exception {
            // A class cannot be loaded from a folder without a descriptor, so a first run loads them.
            new Child().run(Path.of(args[0], "first"), false);
            TooManyOpenFiles.refusal(new PartitionName("orders", 0));
            Class.forName(OutOfDescriptorsException.class.getName());
            // Nor can the C library load its translations, which it does for the first error.
            new OutOfDescriptorsTest().anotherFaultIsNotTakenForAShortage(Path.of(args[0]));
            new Child().run(Path.of(args[0], "second"), true);
        }

        private void run(Path directory, boolean exhaust) throws IOException {
            LogManager store = TestStore.open(new LocalDisk(), directory);
            TopicId topic = TopicId.random(new Random(1));
            Log log = store.open(new PartitionName("orders", 0), topic, LogConfig.DEFAULT);
            store.open(new PartitionName("deleted", 0), topic, LogConfig.DEFAULT);
            for (String value : List.of("kept", "cut")) {
                log.appendAsLeader(TestBatches.of(value), 0);
            }
            log.flush();
            store.checkpoint();
            log.setHighWatermark(1);

            takeEveryDescriptor(exhaust);
            boolean refused = false;
            try {
                store.open(new PartitionName("new", 0), topic, LogConfig.DEFAULT);
            } catch (OutOfDescriptorsException e) {
                refused = true;
            }
            store.checkpoint();
            takeEveryDescriptor(exhaust);
            log.truncateTo(1);
            takeEveryDescriptor(exhaust);
            store.delete(new PartitionName("deleted", 0));
            takeEveryDescriptor(exhaust);
            store.purge();
            for (FileChannel file : held) {
                file.close();
            }

            assertThat(refused).isEqualTo(exhaust);
            assertThat(store.directories().hasOfflineDirectory()).isFalse();
            log.appendAsLeader(TestBatches.of("after"), 1);
            assertThat(TestStore.values(log)).containsExactly("kept", "after");
        }

        private void takeEveryDescriptor(boolean exhaust) throws IOException {
            if (!exhaust) {
                return;
            }
            try {
                while (true) {
                    held.add(FileChannel.open(Path.of("/dev/null")));
                }
            } catch (FileSystemException e) {
                System.out.println("The system says: " + e.getReason());
            }
        }
    }
}
