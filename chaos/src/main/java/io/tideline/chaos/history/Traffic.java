package io.tideline.chaos.history;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.HdrHistogram.Histogram;

/** The acks of a steady load: how many, how late, and when they stopped. */
public final class Traffic {
    /** A longer gap between one partition's acks is an outage. */
    public static final long OUTAGE_MS = 250;

    private static final long MIN_SAMPLE_MS = 500;
    private static final long MAX_SAMPLES = 3_600;

    /** The acks of one interval. The latencies are 0 if nothing was acked. */
    public record Sample(long startMs, long endMs, long acked, double medianMs, double p99Ms) {
        public double perSecond() {
            return acked * 1000.0 / (endMs - startMs);
        }
    }

    public record Outage(String partition, long startMs, long endMs) {
        public long lengthMs() {
            return endMs - startMs;
        }
    }

    private final long sampleMs;
    private final List<Sample> samples = new ArrayList<>();
    private final List<Outage> outages = new ArrayList<>();
    private final Map<String, Long> lastAckMs = new TreeMap<>();
    private final Histogram latenciesMicros = new Histogram(2);
    private long acked;
    private long failed;

    /** The longer the run, the coarser the samples. */
    Traffic(Duration run) {
        this.sampleMs = Math.max(MIN_SAMPLE_MS, run.toMillis() / MAX_SAMPLES);
    }

    public synchronized void onAck(String partition, long nowMs, long latencyMicros) {
        sampleUpTo(nowMs);
        acked++;
        latenciesMicros.recordValue(latencyMicros);
        endGap(partition, nowMs);
    }

    public synchronized void onFailure() {
        failed++;
    }

    /** Ends the run. An outage that is still going on is counted up to now. */
    public synchronized void finish(long nowMs) {
        sampleUpTo(nowMs);
        partitions().forEach(partition -> endGap(partition, nowMs));
    }

    public synchronized long acked() {
        return acked;
    }

    public synchronized long failed() {
        return failed;
    }

    public synchronized List<String> partitions() {
        return List.copyOf(lastAckMs.keySet());
    }

    public synchronized List<Sample> samples() {
        return List.copyOf(samples);
    }

    public synchronized List<Outage> outages() {
        return outages.stream()
                .sorted(Comparator.comparingLong(Outage::startMs))
                .toList();
    }

    public long longestOutageMs() {
        return outages().stream().mapToLong(Outage::lengthMs).max().orElse(0);
    }

    private void endGap(String partition, long nowMs) {
        Long previousMs = lastAckMs.put(partition, nowMs);
        if (previousMs != null && nowMs - previousMs > OUTAGE_MS) {
            outages.add(new Outage(partition, previousMs, nowMs));
        }
    }

    private void sampleUpTo(long nowMs) {
        for (long startMs = samples.size() * sampleMs; startMs + sampleMs <= nowMs; startMs += sampleMs) {
            samples.add(new Sample(
                    startMs,
                    startMs + sampleMs,
                    latenciesMicros.getTotalCount(),
                    latenciesMicros.getValueAtPercentile(50) / 1000.0,
                    latenciesMicros.getValueAtPercentile(99) / 1000.0));
            latenciesMicros.reset();
        }
    }
}
