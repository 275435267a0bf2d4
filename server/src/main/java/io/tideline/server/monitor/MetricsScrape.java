package io.tideline.server.monitor;

import com.google.common.collect.Multiset;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.tideline.internal.Incident;
import io.tideline.log.manager.DirectoryUsage;
import io.tideline.server.broker.Broker;
import io.tideline.server.monitor.ScrapeSeries.Name;
import io.tideline.thread.LoopThreads;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The Prometheus metrics: the broker's meters, the JVM's, and the gauges that are computed for each scrape. */
public final class MetricsScrape implements AutoCloseable {
    private final Broker broker;
    private final ClusterMonitor monitor;
    private final PrometheusMeterRegistry meters;

    // Guarded by this.
    private @Nullable JvmGcMetrics collections;

    public MetricsScrape(Broker broker, ClusterMonitor monitor, PrometheusMeterRegistry meters) {
        this.broker = broker;
        this.monitor = monitor;
        this.meters = meters;
    }

    public static MeterRegistry newRegistry() {
        return new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    }

    /** Writes all metrics in Prometheus's text format. This call blocks. */
    public void scrape(OutputStream out) throws IOException {
        bindOnce();
        meters.scrape(out);
    }

    @Override
    public synchronized void close() {
        if (collections != null) {
            collections.close();
        }
    }

    /** Registers the JVM's meters at the first scrape, since loading the management classes would slow every start. */
    private synchronized void bindOnce() {
        if (collections == null) {
            collections = new JvmGcMetrics();
            List<MeterBinder> binders = List.of(
                    collections,
                    new JvmMemoryMetrics(),
                    new JvmThreadMetrics(),
                    new ProcessorMetrics(),
                    new FileDescriptorMetrics(),
                    new UptimeMetrics());
            binders.forEach(binder -> binder.bindTo(meters));
            meters.getPrometheusRegistry().register((MultiCollector) this::collect);
        }
    }

    private MetricSnapshots collect() {
        LoopThreads.checkMayBlock("wait for a broker's figures");
        ScrapeSeries series = new ScrapeSeries();
        CompletableFuture<List<DirectoryUsage>> disks = broker.reporter().disks();
        boolean joined = broker.partitions().hasView();
        boolean connected = joined && broker.reporter().zooKeeperTrouble().isEmpty();
        series.add(Name.TIDELINE_ZOOKEEPER_CONNECTED, Labels.EMPTY, connected);
        if (joined) {
            ClusterSnapshot snapshot = monitor.snapshot();
            ClusterSeries.add(series, snapshot, broker.id(), connected);
            addIncidents(series, broker.incidents().count(disks.join(), snapshot.view()));
        }
        addDisks(series, disks.join());
        return series.finish();
    }

    private static void addIncidents(ScrapeSeries series, Multiset<Incident.Kind> kinds) {
        for (Incident.Kind kind :
                List.of(Incident.Kind.RECORDS_LOST, Incident.Kind.UNCLEAN_ELECTION, Incident.Kind.SET_ASIDE)) {
            series.add(
                    Name.TIDELINE_INCIDENTS,
                    Labels.of("kind", kind.name().toLowerCase(Locale.ROOT)),
                    kinds.count(kind));
        }
    }

    private static void addDisks(ScrapeSeries series, List<DirectoryUsage> directories) {
        Map<String, Long> bytesByTopic = new TreeMap<>();
        for (DirectoryUsage directory : directories) {
            Labels labels = Labels.of("path", directory.path().toString());
            series.add(Name.TIDELINE_DISK_ONLINE, labels, directory.space().isPresent());
            directory.space().ifPresent(space -> {
                series.add(Name.TIDELINE_DISK_CAPACITY_BYTES, labels, space.totalBytes());
                series.add(Name.TIDELINE_DISK_FREE_BYTES, labels, space.usableBytes());
            });
            directory.logBytes().forEach((name, bytes) -> bytesByTopic.merge(name.topic(), bytes, Long::sum));
        }
        bytesByTopic.forEach(
                (topic, bytes) -> series.add(Name.TIDELINE_LOG_SIZE_BYTES, Labels.of("topic", topic), bytes));
    }
}
