package io.tideline.testkit;

import static io.tideline.testkit.KitClients.PATIENCE;
import static io.tideline.testkit.KitClients.readAll;
import static io.tideline.testkit.KitClients.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Maps;
import com.sun.management.UnixOperatingSystemMXBean;
import io.netty.util.internal.PlatformDependent;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.ObjectName;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Starts and ends clusters in every way, and checks after each test that nothing is left of them. */
@Tag("full")
@Timeout(300)
class TidelineClusterTest {
    private static final long MIB = 1 << 20;

    private Set<Thread> threads;
    private long descriptors;
    private List<Path> directories;
    private Map<Object, Object> properties;

    /** The libraries set up a few things once, such as their pools of buffers. */
    @BeforeAll
    static void startAFirstCluster() throws Exception {
        Thread.UncaughtExceptionHandler handler = Thread.getDefaultUncaughtExceptionHandler();
        Map<Object, Object> properties = Map.copyOf(System.getProperties());
        Set<ObjectName> beans = libraryBeans();
        try (var cluster = TidelineCluster.builder().topic("orders", 1).start()) {
            assertThat(Thread.getDefaultUncaughtExceptionHandler()).isSameAs(handler);
            assertThat(Maps.difference(System.getProperties(), properties)).hasToString("equal");
            assertThat(libraryBeans()).isEqualTo(beans);
            write(cluster, "orders", "a");
        }
    }

    @BeforeEach
    void takeStock() throws IOException {
        threads = Thread.getAllStackTraces().keySet();
        descriptors = openDescriptors();
        directories = ownDirectories();
        properties = Map.copyOf(System.getProperties());
    }

    /** Netty and gRPC each have a shared thread, which ends a second after its last use. */
    @AfterEach
    void nothingIsLeft() throws IOException {
        assertThat(ownDirectories()).isSubsetOf(directories);
        assertThat(Maps.difference(System.getProperties(), properties)).hasToString("equal");
        await().pollInSameThread().atMost(PATIENCE).untilAsserted(() -> {
            assertThat(Thread.getAllStackTraces().keySet())
                    .filteredOn(thread -> !thread.getName().startsWith("junit-"))
                    .isSubsetOf(threads);
            assertThat(openDescriptors()).isLessThanOrEqualTo(descriptors);
        });
    }

    @Test
    void aHundredClustersLeaveNoMemoryBehind() {
        runClusters(10);
        long heap = heapInUse();
        long direct = directMemoryInUse();

        runClusters(90);

        // One cluster has several MiB of heap, and the pool takes direct memory in chunks of four.
        await().pollInSameThread().atMost(PATIENCE).untilAsserted(() -> {
            assertThat(heapInUse()).isLessThan(heap + 4 * MIB);
            assertThat(directMemoryInUse()).isLessThanOrEqualTo(direct + 4 * MIB);
        });
    }

    @Test
    void onlyAStopFlushesAndMarksTheLogs() throws Exception {
        try (var cluster =
                TidelineCluster.builder().brokers(1).topic("orders", 1).start()) {
            Path data = ownDirectories().stream()
                    .filter(directory -> !directories.contains(directory))
                    .findFirst()
                    .orElseThrow();
            write(cluster, "orders", "a");

            cluster.broker(1).kill();
            assertThat(filesIn(data)).noneMatch(name -> name.contains("cleanshutdown") || name.endsWith(".snapshot"));

            cluster.broker(1).restart();
            assertThat(readAll(cluster, "orders")).containsExactly("a");
            cluster.broker(1).stop();
            assertThat(filesIn(data))
                    .anyMatch(name -> name.contains("cleanshutdown"))
                    .anyMatch(name -> name.endsWith(".snapshot"));
        }
    }

    @Test
    void clustersRunSideBySide() throws Exception {
        try (var one = TidelineCluster.builder().brokers(1).topic("orders", 1).start();
                var other =
                        TidelineCluster.builder().brokers(2).topic("orders", 1).start()) {
            write(one, "orders", "a");
            one.broker(1).kill();
            write(other, "orders", "b");
            one.broker(1).restart();

            assertThat(readAll(one, "orders")).containsExactly("a");
            assertThat(readAll(other, "orders")).containsExactly("b");
        }
    }

    @Test
    void anInterruptedThreadClosesAClusterInAnyState() {
        TidelineCluster cluster = TidelineCluster.builder().brokers(4).start();
        cluster.broker(1).pause();
        cluster.broker(2).isolate();
        cluster.broker(3).kill();

        Thread.currentThread().interrupt();
        assertThatThrownBy(cluster.broker(4)::stop).isInstanceOf(IllegalStateException.class);
        cluster.close();

        assertThat(Thread.interrupted()).isTrue();
        cluster.close();
        assertThatThrownBy(cluster::heal).hasMessage("The cluster is closed.");
    }

    @Test
    void anInterruptEndsAStart() {
        Thread.currentThread().interrupt();

        assertThatThrownBy(TidelineCluster.builder()::start).hasCauseInstanceOf(InterruptedException.class);

        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void aStartThatFailsSaysWhy() {
        assertThatThrownBy(TidelineCluster.builder().setting("num.partitoins", "3")::start)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("num.partitions");
        assertThatThrownBy(TidelineCluster.builder().setting("listeners", "PLAINTEXT://:9092")::start)
                .hasMessageContaining("chooses listeners itself");
        assertThatThrownBy(TidelineCluster.builder().setting("security.protocol", "SSL")::start)
                .hasMessageContaining("ssl.keystore.location");
        assertThatThrownBy(TidelineCluster.builder().topic("no spaces", 1)::start)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("no spaces");
    }

    private static void runClusters(int count) {
        for (int i = 0; i < count; i++) {
            TidelineCluster.builder().topic("orders", 1).start().close();
        }
    }

    private static List<String> filesIn(Path directory) throws IOException {
        try (Stream<Path> all = Files.walk(directory)) {
            return all.map(path -> path.getFileName().toString()).toList();
        }
    }

    private static long heapInUse() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    /** Netty counts some of its buffers itself, and the JDK the others, along with mapped files. */
    private static long directMemoryInUse() {
        return Math.max(0, PlatformDependent.usedDirectMemory())
                + ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                        .mapToLong(BufferPoolMXBean::getMemoryUsed)
                        .sum();
    }

    private static long openDescriptors() {
        return ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getOpenFileDescriptorCount();
    }

    private static Set<ObjectName> libraryBeans() {
        return ManagementFactory.getPlatformMBeanServer().queryNames(null, null).stream()
                .filter(name -> !name.getDomain().matches("(java|jdk|com\\.sun)\\..*"))
                .collect(Collectors.toSet());
    }

    private static List<Path> ownDirectories() throws IOException {
        String prefix = "tideline-" + ProcessHandle.current().pid() + "-";
        try (Stream<Path> all = Files.list(Path.of(System.getProperty("java.io.tmpdir")))) {
            return all.filter(path -> path.getFileName().toString().startsWith(prefix))
                    .toList();
        }
    }
}
