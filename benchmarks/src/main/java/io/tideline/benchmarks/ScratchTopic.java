package io.tideline.benchmarks;

import io.tideline.testkit.process.Await;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** A topic that one measurement has to itself. */
record ScratchTopic(Testbed cluster, String name) {
    static final String PREFIX = "scratch-";

    private static final AtomicInteger CREATED = new AtomicInteger();

    static ScratchTopic create(Testbed cluster, BenchmarkWorkload workload) throws InterruptedException {
        String name = PREFIX + CREATED.incrementAndGet();
        cluster.createTopic(name, workload.partitions(), workload.topicSettings());
        return new ScratchTopic(cluster, name);
    }

    /** Returns the segment files of every replica. */
    List<Path> segments() {
        return directories()
                .flatMap(ScratchTopic::filesIn)
                .filter(file -> file.toString().endsWith(".log"))
                .toList();
    }

    /** Returns when the files are gone, so that the next measurement does not pay for that. */
    void delete() throws InterruptedException {
        cluster.deleteTopic(name);
        Await.until(
                "the files of " + name + " to be deleted",
                () -> directories().findAny().isEmpty());
    }

    private Stream<Path> directories() {
        return cluster.logDirectories().stream()
                .flatMap(ScratchTopic::filesIn)
                .filter(directory -> directory.getFileName().toString().startsWith(name + "-"));
    }

    private static Stream<Path> filesIn(Path directory) {
        return Stream.of(Objects.requireNonNull(directory.toFile().list())).map(directory::resolve);
    }
}
