package io.tideline.server.memory;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.OperatingSystemMXBean;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.lang.management.ManagementFactory;
import java.util.Locale;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The division of a broker's memory. Each budget is a fixed part of the heap, of direct memory, or of what those two leave
 * of the machine. The parts of each add up to less than the whole.
 *
 * @param machineBytes the memory of the machine, or the limit of the process's cgroup
 * @param directBytes the direct memory that the broker may count on
 */
public record MemoryPlan(long machineBytes, long heapBytes, long directBytes) {
    /** Classes, compiled code, thread stacks and the collector's tables. */
    private static final long JVM_OVERHEAD_BYTES = 256 << 20;

    private static final long MIN_DIRECT_BYTES = 64 << 20;
    private static final long MAX_MIRROR_FETCH_BYTES = 16 << 20;
    private static final long MIN_WARM_BYTES = 16 << 20;
    private static final long MAX_WARM_BYTES = 16L << 30;

    public enum Budget {
        /** Heap for what all replicas remember of idempotent and transactional producers. */
        PRODUCER_STATE,
        /** Heap for the members of groups, and their metadata. */
        GROUP_MEMBERS,
        /** Heap for the committed offsets of the groups that the broker coordinates. */
        COMMITTED_OFFSETS,
        /** Heap for the fetch sessions of Kafka consumers. */
        FETCH_SESSIONS,
        /** Heap for the entries of gRPC produce and fetch streams that have no answer yet. */
        STREAM_ENTRIES,
        /** Heap for the keys of the log cleaners' passes. {@code log.cleaner.dedupe.buffer.size} may set another size. */
        LOG_CLEANER,
        /** Direct memory for clients' requests and responses, on all listeners. Clients cannot take the rest from replication. */
        CLIENT_BUFFERS,
        /** Direct memory in which followers reassemble large batches. A leader takes no batch that is larger. */
        LARGE_BATCHES,
        /** Direct memory for what mirrors have fetched from their sources, and not yet appended. */
        MIRROR_FETCHES,
        /** Page cache that is trusted to hold the latest writes. */
        WARM_DATA;

        String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** Follows {@code -Xmx} and {@code -XX:MaxDirectMemorySize}. In a container, the JVM reports the container's memory. */
    public static MemoryPlan ofThisJvm() {
        String direct = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .getVMOption("MaxDirectMemorySize")
                .getValue();
        return of(
                ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize(),
                Runtime.getRuntime().maxMemory(),
                Long.parseLong(direct));
    }

    /**
     * @param maxDirectBytes 0 if it is not set. The JVM then allows as much as the heap, which a large heap may not leave.
     */
    static MemoryPlan of(long machineBytes, long heapBytes, long maxDirectBytes) {
        long spare = Math.max(MIN_DIRECT_BYTES, (machineBytes - heapBytes - JVM_OVERHEAD_BYTES) / 2);
        return new MemoryPlan(
                machineBytes, heapBytes, maxDirectBytes > 0 ? maxDirectBytes : Math.min(heapBytes, spare));
    }

    public long bytesFor(Budget budget) {
        return switch (budget) {
            case PRODUCER_STATE -> heapBytes / 4;
            case GROUP_MEMBERS, STREAM_ENTRIES, LOG_CLEANER -> heapBytes / 8;
            case COMMITTED_OFFSETS -> heapBytes / 16 * 3;
            case FETCH_SESSIONS -> heapBytes / 16;
            case CLIENT_BUFFERS -> directBytes / 8 * 5;
            case LARGE_BATCHES -> directBytes / 4;
            case MIRROR_FETCHES -> Math.min(MAX_MIRROR_FETCH_BYTES, directBytes / 16);
            case WARM_DATA -> Math.max(MIN_WARM_BYTES, Math.min(MAX_WARM_BYTES, pageCacheBytes() / 2));
        };
    }

    /** False if the JVM's options promise more memory than the machine has. */
    public boolean fitsMachine() {
        return pageCacheBytes() >= 0;
    }

    /**
     * Publishes a budget's size and use.
     *
     * @param usedBytes is called on the thread of a scrape
     */
    public void register(Budget budget, MeterRegistry meters, LongSupplier usedBytes) {
        register(budget, bytesFor(budget), meters, usedBytes);
    }

    /** As {@link #register(Budget, MeterRegistry, LongSupplier)}, for a budget whose size a setting has changed. */
    public static void register(Budget budget, long bytes, MeterRegistry meters, LongSupplier usedBytes) {
        Gauge.builder("tideline.memory.budget.bytes", () -> bytes)
                .description("The size of a memory budget")
                .tag("budget", budget.label())
                .register(meters);
        Gauge.builder("tideline.memory.used.bytes", usedBytes::getAsLong)
                .description("How much of a memory budget is in use")
                .tag("budget", budget.label())
                .register(meters);
    }

    /** The plan as one line for the log. */
    public String describe() {
        return "%d MiB in all, %d MiB of heap, %d MiB of direct memory. Budgets: %s"
                .formatted(
                        machineBytes >> 20,
                        heapBytes >> 20,
                        directBytes >> 20,
                        Stream.of(Budget.values())
                                .map(budget -> "%s %d MiB".formatted(budget.label(), bytesFor(budget) >> 20))
                                .collect(Collectors.joining(", ")));
    }

    private long pageCacheBytes() {
        return machineBytes - heapBytes - directBytes - JVM_OVERHEAD_BYTES;
    }
}
