package io.tideline.server.mirror.copy;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.MirrorDefinition;
import io.tideline.log.config.BrokerClock;
import io.tideline.loop.CoalescedTask;
import io.tideline.loop.Loop;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.leader.LeaderListener;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceConfig;
import io.tideline.server.platform.Platform;
import io.tideline.v1.MirrorPartitionStatus;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * All the copying of records on one broker: a {@link PartitionCopier} for each mirrored partition that it leads, and a
 * {@link MirrorFetcher} for each mirror that has any. Any thread may call it.
 */
public final class MirrorFetchers implements LeaderListener.Source {
    private final SourceCluster.Connector sources;
    private final Loop loop;
    private final BrokerClock clock;
    private final MirrorFetchMemory memory;
    private final CoalescedTask reconcile;
    private final Map<PartitionName, PartitionCopier> copiers = new ConcurrentHashMap<>();
    private final Map<String, MirrorFetcher> fetchers = new ConcurrentHashMap<>();
    private final Map<String, String> unusable = new ConcurrentHashMap<>();
    private volatile Map<String, MirrorDefinition> mirrors = Map.of();

    public MirrorFetchers(Platform platform, long budgetBytes) {
        List<Loop> loops = platform.threads().loops();
        this.sources = platform.sources();
        // The first loop has most of the other work that belongs to no partition.
        this.loop = loops.get(loops.size() - 1);
        this.memory = new MirrorFetchMemory(budgetBytes);
        this.clock = platform.clock();
        this.reconcile = new CoalescedTask(loop, this::reconcile);
    }

    public long usedBytes() {
        return memory.usedBytes();
    }

    public void onView(MetadataImage view) {
        if (!view.mirrors().equals(mirrors)) {
            mirrors = view.mirrors();
            reconcile.request();
        }
    }

    @Override
    public Optional<LeaderListener> listenerFor(LeaderListener.LeaderContext leader) {
        return leader.mirror().map(appender -> {
            var copier = new PartitionCopier(leader, appender, clock, resigned -> {
                copiers.remove(resigned.name(), resigned);
                reconcile.request();
            });
            copiers.put(copier.name(), copier);
            reconcile.request();
            return copier;
        });
    }

    /** Returns empty unless this broker leads the partition, and a mirror created it. */
    public Optional<MirrorPartitionStatus> statusOf(PartitionName partition) {
        return Optional.ofNullable(copiers.get(partition)).map(this::statusOf);
    }

    /** Returns the status of each of the mirror's partitions that this broker leads. */
    public Map<PartitionName, MirrorPartitionStatus> statuses(String mirror) {
        Map<PartitionName, MirrorPartitionStatus> statuses = new LinkedHashMap<>();
        copiersOf(mirror).forEach(copier -> statuses.put(copier.name(), statusOf(copier)));
        return statuses;
    }

    private MirrorPartitionStatus statusOf(PartitionCopier copier) {
        String mirror = copier.link().name();
        MirrorFetcher fetcher = fetchers.get(mirror);
        if (!mirrors.containsKey(mirror)) {
            return copier.status("Mirror '" + mirror + "' has been deleted.");
        }
        return copier.status(fetcher == null ? unusable.getOrDefault(mirror, "") : fetcher.trouble());
    }

    private List<PartitionCopier> copiersOf(String mirror) {
        return copiers.values().stream()
                .filter(copier -> copier.link().name().equals(mirror))
                .toList();
    }

    private void reconcile() {
        Map<String, MirrorDefinition> wanted = mirrors;
        unusable.clear();
        for (MirrorFetcher fetcher : List.copyOf(fetchers.values())) {
            if (!fetcher.mirror().equals(wanted.get(fetcher.mirror().name()))) {
                fetchers.remove(fetcher.mirror().name());
                fetcher.close();
            }
        }
        wanted.forEach((name, mirror) -> {
            List<PartitionCopier> led = copiersOf(name);
            try {
                if (!led.isEmpty() || fetchers.containsKey(name)) {
                    fetchers.computeIfAbsent(name, absent -> open(mirror)).assign(led);
                }
            } catch (ApiException badSettings) {
                unusable.put(name, badSettings.getMessage());
            }
        });
    }

    /** Closes the connections to every source. */
    public void close() {
        mirrors = Map.of();
        reconcile.request();
    }

    private MirrorFetcher open(MirrorDefinition mirror) {
        var config = new SourceConfig(mirror.bootstrap(), mirror.clientSettings());
        return new MirrorFetcher(mirror, sources.open(config), loop, clock, memory, fetchers::size);
    }
}
