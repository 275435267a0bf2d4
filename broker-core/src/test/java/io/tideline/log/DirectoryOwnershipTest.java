package io.tideline.log;

import static io.tideline.log.TestStore.DIR;
import static io.tideline.log.TestStore.ORDERS;
import static io.tideline.log.TestStore.TOPIC_ID;
import static io.tideline.log.TestStore.open;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.log.config.LogConfig;
import io.tideline.log.directory.DirectoryIdentity;
import io.tideline.log.directory.WrongDirectoryException;
import io.tideline.log.disk.LocalDisk;
import io.tideline.log.disk.SimDisk;
import io.tideline.log.manager.LogManager;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DirectoryOwnershipTest {
    private static final LogContext CONTEXT = new LogContext(InstantSource.system(), Runnable::run);
    private static final PartitionName CAPITAL_ORDERS = new PartitionName("Orders", 0);
    private static final TopicId OTHER_ID = new TopicId(3, 4);

    @TempDir
    Path root;

    @ParameterizedTest
    @CsvSource({
        "meta.properties, belongs to Apache Kafka",
        "orders-0/00000000000000000000.log, holds the folder orders-0 but no tideline.properties",
        "photos-2024/beach.jpg, holds the folder photos-2024",
        "old-0.0123456789abcdef0123456789abcdef-delete/00000000000000000000.log, may be someone else's"
    })
    void someoneElsesFilesAreRefusedBeforeAnyDirectoryIsTouched(String file, String reason) throws IOException {
        Path theirs = root.resolve("theirs");
        Files.createDirectories(theirs.resolve(file).getParent());
        Files.writeString(theirs.resolve(file), "precious");
        Path empty = Files.createDirectory(root.resolve("empty"));
        List<Path> before = everything();

        assertThatThrownBy(() -> open(new LocalDisk(), root.resolve("missing"), empty, theirs))
                .isInstanceOf(WrongDirectoryException.class)
                .hasMessageContaining(reason);

        assertThat(everything()).isEqualTo(before);
        assertThat(theirs.resolve(file)).hasContent("precious");
    }

    @Test
    void anotherBrokersDirectoryIsRefusedBeforeAnEmptyOneIsTaken() throws IOException {
        Path theirs = root.resolve("theirs");
        LogManager.open(new LocalDisk(), List.of(theirs), 2, CONTEXT).close(OptionalLong.empty());
        List<Path> before = everything();

        assertThatThrownBy(() -> open(new LocalDisk(), root.resolve("new"), theirs))
                .hasMessageContaining("belongs to broker 2");

        assertThat(everything()).isEqualTo(before);
    }

    @Test
    void whatAFreshFileSystemHoldsIsNoObstacle() throws IOException {
        Files.createDirectory(root.resolve("lost+found"));
        Files.createDirectory(root.resolve(".snapshot"));
        Files.writeString(root.resolve("notes-1"), "a file, not a partition");

        open(new LocalDisk(), root).close(OptionalLong.empty());

        assertThat(root.resolve(DirectoryIdentity.FILE_NAME)).exists();
        assertThat(root.resolve("notes-1")).hasContent("a file, not a partition");
    }

    @Test
    void theRefusalSaysHowToTakeBackADirectoryThatLostItsIdentity() throws IOException {
        var test = TestStore.with();
        test.append(0, "kept");
        test.stop();
        test.disk.delete(DIR.resolve(DirectoryIdentity.FILE_NAME));

        assertThatThrownBy(test::start).satisfies(refusal -> {
            String lines = Pattern.compile("[a-z.]+=[0-9a-f-]+")
                    .matcher(refusal.getMessage())
                    .results()
                    .map(line -> line.group() + "\n")
                    .collect(Collectors.joining());
            test.disk.replace(DIR.resolve(DirectoryIdentity.FILE_NAME), lines);
        });

        test.start();
        assertThat(test.values()).containsExactly("kept");
    }

    @Test
    void whereCaseIsIgnoredASecondSpellingIsRefusedAndHarmsNothing() throws IOException {
        var disk = new SimDisk();
        disk.ignoreCase();
        LogManager store = open(disk, DIR);
        store.open(ORDERS, TOPIC_ID, LogConfig.DEFAULT).appendAsLeader(TestBatches.of("acked"), 0);

        assertThatThrownBy(() -> store.open(CAPITAL_ORDERS, OTHER_ID, LogConfig.DEFAULT))
                .hasMessageContainingAll("Orders-0", "orders-0", "case");
        store.setAside(CAPITAL_ORDERS);
        store.delete(CAPITAL_ORDERS);
        store.purge();

        assertThat(store.directories().hasOfflineDirectory()).isFalse();
        store.close(OptionalLong.of(1));
        LogManager restarted = open(disk, DIR);
        assertThat(TestStore.values(restarted.open(ORDERS, TOPIC_ID, LogConfig.DEFAULT)))
                .containsExactly("acked");

        restarted.delete(ORDERS);
        assertThat(restarted.open(CAPITAL_ORDERS, OTHER_ID, LogConfig.DEFAULT).endOffset())
                .isZero();
    }

    @Test
    void whereCaseMattersBothSpellingsWork() throws IOException {
        var test = TestStore.with();
        test.append(0, "small");

        test.store.open(CAPITAL_ORDERS, OTHER_ID, test.config).appendAsLeader(TestBatches.of("capital"), 0);
        test.restart();

        assertThat(test.values()).containsExactly("small");
        assertThat(TestStore.values(test.store.open(CAPITAL_ORDERS, OTHER_ID, test.config)))
                .containsExactly("capital");
    }

    @Test
    void aFolderThatAppearedWhileTheBrokerRanIsSetAsideAndNotOverwritten() throws IOException {
        var disk = new SimDisk();
        LogManager store = open(disk, DIR);
        disk.createDirectories(DIR.resolve("orders-0"));
        disk.replace(DIR.resolve("orders-0/00000000000000000000.log"), "from a backup");

        assertThat(store.open(ORDERS, TOPIC_ID, LogConfig.DEFAULT).endOffset()).isZero();

        assertThat(disk.list(DIR))
                .filteredOn(name -> name.endsWith("-stray"))
                .singleElement()
                .satisfies(stray -> assertThat(disk.readText(DIR.resolve(stray).resolve("00000000000000000000.log")))
                        .isEqualTo("from a backup"));
    }

    @Test
    void aLogThatCouldNotBeFinishedIsTriedAgainInItsOwnFolder() throws IOException {
        var disk = new SimDisk();
        LogManager store = open(disk, DIR);
        disk.limitOpenFiles(0);
        assertThatThrownBy(() -> store.open(ORDERS, TOPIC_ID, LogConfig.DEFAULT))
                .hasMessageContaining("Too many open files");

        disk.limitOpenFiles(100);
        store.open(ORDERS, TOPIC_ID, LogConfig.DEFAULT);

        assertThat(disk.list(DIR)).filteredOn(name -> name.startsWith("orders")).containsExactly("orders-0");
    }

    private List<Path> everything() throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            return files.sorted().toList();
        }
    }
}
