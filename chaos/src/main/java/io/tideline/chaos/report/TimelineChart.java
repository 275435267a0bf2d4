package io.tideline.chaos.report;

import static io.tideline.testkit.console.ProgressCounter.countOf;

import io.tideline.chaos.fault.FaultKind;
import io.tideline.chaos.history.History;
import io.tideline.chaos.history.TimeBuckets;
import io.tideline.chaos.history.Timeline;
import io.tideline.chaos.history.Traffic;
import io.tideline.chaos.history.UserTopics;
import io.tideline.chaos.program.ProgramOutcome;
import io.tideline.chaos.review.ClientReview;
import io.tideline.chaos.review.GroupReview;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * A chart whose rows share one time axis, drawn from the top down. A long run scrolls sideways, and the labels stay.
 */
final class TimelineChart {
    private static final int LABELS_WIDTH = 120;
    private static final int LABEL_CHARACTERS = 17;
    /** The most rows of one kind for the user's topics, groups and partitions. The JSON has the rest. */
    private static final int MAX_ROWS = 20;

    private static final int MIN_WIDTH = 1020;
    private static final int MAX_WIDTH = 30_000;
    private static final int PIXELS_PER_SECOND = 8;
    private static final int ROW = 24;
    private static final int BAR = 20;
    private static final int PLOT = 96;
    private static final double CHARACTER_WIDTH = 6.4;
    private static final List<Integer> TICK_SECONDS = List.of(1, 2, 5, 10, 15, 30, 60, 120, 300, 600);

    private final ChaosFindings findings;
    private final History history;
    private final List<Timeline.Strike> strikes;
    private final List<Traffic.Sample> samples;
    private final long endMs;
    private final int width;
    private final Svg labels = new Svg();
    private final Svg plot = new Svg();
    private int y;

    TimelineChart(ChaosFindings findings) {
        this.findings = findings;
        this.history = findings.history();
        this.strikes = history.timeline().strikes();
        this.samples = history.traffic().samples();
        this.endMs = samples.isEmpty()
                ? Math.max(1000, findings.endMs())
                : samples.get(samples.size() - 1).endMs();
        this.width = (int) Math.max(MIN_WIDTH, Math.min(MAX_WIDTH, endMs / 1000 * PIXELS_PER_SECOND));
    }

    String render() {
        axis();
        heading("Faults");
        History.BROKERS.forEach(
                id -> faults("Broker " + id, strike -> strike.brokers().contains(id)));
        faults("ZooKeeper", strike -> strike.brokers().isEmpty());
        findings.program().ifPresent(this::program);
        ClientReview clients = findings.clients();
        section("Your topics", clients.topics(), topic -> writes(topic.seen()));
        section("Your groups", clients.groups(), this::group);
        section("Outages", history.traffic().partitions(), this::outages);
        List<String> partitions = Stream.concat(
                        history.traffic().partitions().stream(),
                        clients.topics().stream().flatMap(topic -> topic.seen().partitionNames().stream()))
                .toList();
        section("Leader", partitions, partition -> states(partition, Timeline.PartitionState::leader, this::leader));
        section(
                "In-sync replicas",
                partitions,
                partition -> states(partition, Timeline.PartitionState::isr, this::isr));
        if (findings.hadLoad()) {
            heading("Acks per second");
            throughput();
            heading("Ack latency");
            latency();
        }
        axis();
        return "<div class='chart'>" + labels.render(LABELS_WIDTH, y) + "<div>" + plot.render(width, y)
                + "</div></div>";
    }

    /** Returns the CSS class that colours a fault. */
    static String styleOf(Timeline.Strike strike) {
        return FaultKind.named(strike.kind()).orElseThrow().family();
    }

    private void axis() {
        int seconds = TICK_SECONDS.stream()
                .filter(tick -> x(tick * 1000L) >= 70)
                .findFirst()
                .orElse(3600);
        for (long ms = 0; ms <= endMs && x(ms) < width - 32; ms += seconds * 1000L) {
            plot.rect("tick", x(ms), y + 4, 1, 14, "");
            plot.text("muted", x(ms) + 4, y + 15, History.clock(ms).replace(".0", ""));
        }
        y += 20;
    }

    private void heading(String text) {
        labels.text("heading", 0, y + 20, text);
        y += 28;
    }

    private <T> void section(String heading, List<T> rows, Consumer<T> draw) {
        if (!rows.isEmpty()) {
            heading(heading);
            rows.stream().limit(MAX_ROWS).forEach(draw);
        }
        if (rows.size() > MAX_ROWS) {
            plot.text("muted", 0, y + 14, "and " + (rows.size() - MAX_ROWS) + " more");
            y += ROW;
        }
    }

    private void program(ProgramOutcome program) {
        heading("Your program");
        row(program.command().get(0).replaceAll(".*/", ""));
        bar(
                program.passed() ? "fine" : "bad",
                program.startMs(),
                Math.min(endMs, program.endMs()),
                "It " + program.ending(),
                program.ending());
        y += ROW;
    }

    private void writes(UserTopics.Seen topic) {
        row(topic.name());
        columns(topic.growth(), "record");
        y += ROW;
    }

    private void group(GroupReview group) {
        row(group.name());
        columns(group.commits().filled(), "commit");
        group.rebalances()
                .filled()
                .forEach(bucket -> column("rebalance", bucket, 0.3, countOf(bucket.count(), "rebalance")));
        group.backwards()
                .filled()
                .forEach(bucket -> column("bad", bucket, 1, countOf(bucket.count(), "commit") + " backwards"));
        y += ROW;
    }

    /** Twice the median fills the row, so that the burst after an outage does not flatten the rest. */
    private void columns(List<TimeBuckets.Bucket> buckets, String noun) {
        long[] counts =
                buckets.stream().mapToLong(TimeBuckets.Bucket::count).sorted().toArray();
        for (TimeBuckets.Bucket bucket : buckets) {
            column(
                    "activity",
                    bucket,
                    bucket.count() / (2.0 * counts[counts.length / 2]),
                    countOf(bucket.count(), noun));
        }
    }

    private void column(String style, TimeBuckets.Bucket bucket, double share, String tooltip) {
        double height = Math.max(2, Math.min(1, share) * BAR);
        double left = x(bucket.startMs());
        plot.rect(
                "column " + style,
                left,
                y + BAR - height,
                Math.max(2, x(bucket.endMs()) - left),
                height,
                tooltip + " at " + History.clock(bucket.startMs()));
    }

    private void faults(String label, Predicate<Timeline.Strike> belongs) {
        row(label);
        for (int i = 0; i < strikes.size(); i++) {
            Timeline.Strike strike = strikes.get(i);
            if (belongs.test(strike)) {
                String number = String.valueOf(i + 1);
                bar(
                        styleOf(strike),
                        strike.startMs(),
                        strike.endMs(),
                        number + ". " + strike.description(),
                        number + " " + strike.kind(),
                        number + " " + strike.kind().replace("zookeeper-", ""),
                        number);
            }
        }
        y += ROW;
    }

    private void outages(String partition) {
        row(partition);
        List<Traffic.Outage> outages = history.traffic().outages().stream()
                .filter(outage -> outage.partition().equals(partition))
                .toList();
        for (int i = 0; i < outages.size(); i++) {
            Traffic.Outage outage = outages.get(i);
            String length = History.length(outage.lengthMs());
            double room = (i + 1 < outages.size() ? x(outages.get(i + 1).startMs()) : width) - x(outage.endMs());
            bar("bad", outage.startMs(), outage.endMs(), "No ack for " + length, length);
            if (!fits(length, x(outage.endMs()) - x(outage.startMs())) && fits(length, room)) {
                plot.text("alarm", x(outage.endMs()) + 3, y + 14, length);
            }
        }
        y += ROW;
    }

    /** Draws one bar for each stretch in which {@code aspect} stays the same. */
    private void states(
            String partition,
            Function<Timeline.PartitionState, Object> aspect,
            BiConsumer<Timeline.PartitionState, Long> draw) {
        row(partition);
        List<Timeline.PartitionState> states = history.timeline().statesOf(partition);
        int from = 0;
        for (int i = 1; i <= states.size(); i++) {
            if (i == states.size() || !aspect.apply(states.get(i)).equals(aspect.apply(states.get(from)))) {
                draw.accept(
                        states.get(from),
                        i == states.size() ? endMs : states.get(i).sinceMs());
                from = i;
            }
        }
        y += ROW;
    }

    private void leader(Timeline.PartitionState state, long untilMs) {
        if (state.leader().isPresent()) {
            int id = state.leader().getAsInt();
            bar(
                    "broker" + id,
                    state.sinceMs(),
                    untilMs,
                    "Broker " + id + " leads, from epoch " + state.leaderEpoch(),
                    "broker " + id,
                    String.valueOf(id));
        } else {
            bar("bad", state.sinceMs(), untilMs, "No leader", "none");
        }
    }

    private void isr(Timeline.PartitionState state, long untilMs) {
        int size = state.isr().size();
        bar("isr" + size, state.sinceMs(), untilMs, "In sync: " + state.isr(), String.valueOf(size));
    }

    private void throughput() {
        y += 8;
        // The burst after an outage would flatten the rest, so it is clipped.
        double[] rates =
                samples.stream().mapToDouble(Traffic.Sample::perSecond).sorted().toArray();
        double top = Math.max(100, Math.round((rates.length == 0 ? 0 : rates[rates.length / 2]) / 100) * 200.0);
        shade();
        for (double share : new double[] {0, 0.5, 1}) {
            gridLine(share, String.format(Locale.ROOT, "%,.0f", share * top));
        }
        var area = new StringBuilder(Svg.step('M', 0, heightOf(0)));
        for (Traffic.Sample sample : samples) {
            double height = heightOf(sample.perSecond() / top);
            area.append(Svg.step('L', x(sample.startMs()), height)).append(Svg.step('L', x(sample.endMs()), height));
        }
        plot.path("area", area.append(Svg.step('L', width, heightOf(0))));
        y += PLOT + 8;
    }

    private void latency() {
        y += 8;
        List<String> decades = List.of("1 ms", "10 ms", "100 ms", "1 s", "10 s");
        shade();
        for (int i = 0; i < decades.size(); i++) {
            gridLine(i / (decades.size() - 1.0), decades.get(i));
        }
        latencyLine("p99", Traffic.Sample::p99Ms, decades.size() - 1);
        latencyLine("median", Traffic.Sample::medianMs, decades.size() - 1);
        y += PLOT + 8;
    }

    private void latencyLine(String style, ToDoubleFunction<Traffic.Sample> millis, int decades) {
        var line = new StringBuilder();
        char command = 'M';
        for (Traffic.Sample sample : samples) {
            if (sample.acked() > 0) {
                line.append(Svg.step(
                        command,
                        x((sample.startMs() + sample.endMs()) / 2),
                        heightOf(Math.log10(millis.applyAsDouble(sample)) / decades)));
            }
            command = sample.acked() > 0 ? 'L' : 'M';
        }
        plot.path(style, line);
    }

    private void shade() {
        strikes.forEach(strike -> plot.rect(
                "shade", x(strike.startMs()), y, x(strike.endMs()) - x(strike.startMs()), PLOT, strike.description()));
    }

    private void gridLine(double share, String label) {
        plot.rect("tick", 0, heightOf(share), width, 0.5, "");
        labels.text("muted right", LABELS_WIDTH - 10, heightOf(share) + 4, label);
    }

    private void row(String label) {
        labels.text("muted right", LABELS_WIDTH - 10, y + 14, shorten(History.printable(label)));
        plot.rect("lane", 0, y, width, BAR, History.printable(label));
    }

    /** Keeps the end, which has a partition's number. */
    private static String shorten(String label) {
        int kept = LABEL_CHARACTERS / 2;
        return label.length() <= LABEL_CHARACTERS
                ? label
                : label.substring(0, kept) + "\u2026" + label.substring(label.length() - kept);
    }

    /** Shows the first of the captions that fits. */
    private void bar(String style, long fromMs, long toMs, String tooltip, String... captions) {
        double length = Math.max(3, x(toMs) - x(fromMs));
        plot.rect(
                "bar " + style,
                x(fromMs),
                y,
                length,
                BAR,
                "%s (%s to %s)".formatted(tooltip, History.clock(fromMs), History.clock(toMs)));
        Stream.of(captions)
                .filter(caption -> fits(caption, length))
                .findFirst()
                .ifPresent(caption -> plot.text("on-" + style + " caption", x(fromMs) + 4, y + 14, caption));
    }

    private static boolean fits(String text, double room) {
        return text.length() * CHARACTER_WIDTH + 6 <= room;
    }

    private double heightOf(double share) {
        return y + PLOT * (1 - Math.max(0, Math.min(1, share)));
    }

    private double x(long ms) {
        return (double) Math.min(ms, endMs) * width / endMs;
    }
}
