package io.tideline.benchmarks;

import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.process.NodeProcess.Home;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Readers of the CPU time, memory, files and disk reads that processes use. */
final class ResourceUsage {
    private ResourceUsage() {}

    static ProcessHandle processOf(Home home) {
        try {
            return ProcessHandle.of(Long.parseLong(Files.readString(home.pid()).strip()))
                    .orElseThrow(() -> new CommandFailure("A Tideline process has died. See " + home.log() + "."));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Counts open file descriptors, including sockets. Linux only. */
    static long openFiles(ProcessHandle process) throws IOException {
        try (Stream<Path> descriptors = Files.list(Path.of("/proc", String.valueOf(process.pid()), "fd"))) {
            return descriptors.count();
        }
    }

    /** Sets off a full collection. */
    static long liveHeapBytes(ProcessHandle jvm) throws IOException, InterruptedException {
        String histogram = Subprocess.jcmd(jvm).with("GC.class_histogram").run().strip();
        return Long.parseLong(histogram.substring(histogram.lastIndexOf(' ') + 1));
    }

    /** Returns the processes' user and system time since they started. */
    static Duration cpu(List<ProcessHandle> processes) {
        return processes.stream()
                .map(process -> process.info()
                        .totalCpuDuration()
                        .orElseThrow(() -> new CommandFailure("Process " + process.pid() + " died in the run.")))
                .reduce(Duration.ZERO, Duration::plus);
    }

    /** Returns the bytes that the processes have read from the disk, and not from the page cache. Linux only. */
    static long diskReadBytes(List<ProcessHandle> processes) throws IOException {
        long total = 0;
        for (ProcessHandle process : processes) {
            total += numberIn(process, "io", "read_bytes:");
        }
        return total;
    }

    /** Returns the most memory that the process has had resident since it started. Linux only. */
    static long peakResidentBytes(ProcessHandle process) throws IOException {
        return numberIn(process, "status", "VmHWM:") << 10;
    }

    private static long numberIn(ProcessHandle process, String file, String field) throws IOException {
        return Files.readAllLines(Path.of("/proc", String.valueOf(process.pid()), file)).stream()
                .filter(line -> line.startsWith(field))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }

    static long residentBytes(List<ProcessHandle> processes) throws IOException {
        String pids =
                processes.stream().map(process -> String.valueOf(process.pid())).collect(Collectors.joining(","));
        try (var output =
                new ProcessBuilder("ps", "-o", "rss=", "-p", pids).start().getInputStream()) {
            return new String(output.readAllBytes(), StandardCharsets.US_ASCII)
                    .lines()
                    .mapToLong(kibibytes -> Long.parseLong(kibibytes.strip()) << 10)
                    .sum();
        }
    }
}
