package io.tideline.benchmarks;

import io.tideline.chaos.load.Latencies;
import io.tideline.chaos.load.Throughput;
import java.time.Duration;

/** One repeat of one workload: the sum of the measured parts of its rounds. */
final class Sample {
    private final Latencies acks = new Latencies();
    private final Latencies endToEnd = new Latencies();
    private Throughput throughput = Throughput.NONE;
    private Duration serverCpu = Duration.ZERO;
    private Duration clientCpu = Duration.ZERO;
    private long peakResidentBytes;

    void add(Throughput more, Duration moreServerCpu, Duration moreClientCpu, long residentBytes) {
        throughput = throughput.plus(more);
        serverCpu = serverCpu.plus(moreServerCpu);
        clientCpu = clientCpu.plus(moreClientCpu);
        peakResidentBytes = Math.max(peakResidentBytes, residentBytes);
    }

    Throughput throughput() {
        return throughput;
    }

    Latencies acks() {
        return acks;
    }

    Latencies endToEnd() {
        return endToEnd;
    }

    double serverCpuSecondsPerGigabyte() {
        return perGigabyte(serverCpu);
    }

    double clientCpuSecondsPerGigabyte() {
        return perGigabyte(clientCpu);
    }

    double serverCores() {
        return serverCpu.toNanos() / 1e9 / throughput.seconds();
    }

    double residentMebibytes() {
        return peakResidentBytes / (double) (1 << 20);
    }

    private double perGigabyte(Duration cpu) {
        return cpu.toNanos() / (double) throughput.bytes();
    }
}
