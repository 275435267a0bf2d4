package io.tideline.server.mirror.copy;

import io.tideline.coordinator.cluster.image.MirrorDefinition;
import io.tideline.log.config.BrokerClock;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.source.SourceOffsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One mirror's client of its source, on one broker. It follows the source's metadata, gives each partition that is being
 * copied to the {@link SourceBrokerFetcher} of its leader there, and watches where the others end. It belongs to one loop.
 */
final class MirrorFetcher {
    private static final Logger LOG = LoggerFactory.getLogger(MirrorFetcher.class);
    private static final long REFRESH_MS = 5_000;
    private static final long MIN_REFRESH_MS = 250;

    private final MirrorDefinition mirror;
    private final SourceCluster source;
    private final Loop loop;
    private final BrokerClock clock;
    private final SourceBrokerFetcher.Shared shared;
    private final Map<Integer, SourceBrokerFetcher> fetchers = new TreeMap<>();

    private List<PartitionCopier> copiers = List.of();
    private @Nullable SourceMetadata metadata;
    /** It is null while a refresh is under way. */
    private Loop.@Nullable Timer nextRefresh;

    private boolean refreshSoon;
    private boolean watching;
    private boolean closed;
    private int sourceLeaders = 1;
    private volatile String trouble = "";

    /** @param mirrors how many mirrors share this broker's memory for fetches */
    MirrorFetcher(
            MirrorDefinition mirror,
            SourceCluster source,
            Loop loop,
            BrokerClock clock,
            MirrorFetchMemory memory,
            IntSupplier mirrors) {
        this.mirror = mirror;
        this.source = source;
        this.loop = loop;
        this.clock = clock;
        this.shared = new SourceBrokerFetcher.Shared(
                source,
                loop,
                clock,
                memory,
                new FetchPace(memory.budgetBytes(), mirror.bytesPerSecond(), clock::uptimeMs),
                () -> Math.max(1, mirrors.getAsInt()) * sourceLeaders,
                this::refreshSoon);
        this.nextRefresh = loop.schedule(0, this::refresh);
    }

    MirrorDefinition mirror() {
        return mirror;
    }

    /** What keeps the mirror from its source, or the empty string. Any thread may ask. */
    String trouble() {
        return trouble;
    }

    void assign(List<PartitionCopier> next) {
        copiers = next;
        SourceMetadata known = metadata;
        // A topic that is new here may be newer than the metadata, which must not report it as gone.
        if (known != null && next.stream().anyMatch(copier -> copier.isCopying() && !isIn(known, copier))) {
            refreshSoon();
        }
        regroup(false);
    }

    void close() {
        closed = true;
        if (nextRefresh != null) {
            nextRefresh.cancel();
        }
        fetchers.values().forEach(fetcher -> fetcher.assign(Map.of()));
        source.close();
    }

    private static boolean isIn(SourceMetadata metadata, PartitionCopier copier) {
        SourceMetadata.Topic topic = metadata.topics().get(copier.name().topic());
        return topic != null
                && topic.id().equals(copier.link().sourceTopicId())
                && metadata.partition(copier.name()).isPresent();
    }

    private void refreshSoon() {
        if (!refreshSoon && !closed) {
            refreshSoon = true;
            if (nextRefresh != null) {
                nextRefresh.cancel();
                nextRefresh = loop.schedule(MIN_REFRESH_MS, this::refresh);
            }
        }
    }

    private void refresh() {
        nextRefresh = null;
        refreshSoon = false;
        source.metadata(Reply.<SourceMetadata>of(this::onMetadata, failure -> endRefresh(failure.getMessage()))
                .on(loop));
    }

    private void onMetadata(SourceMetadata next) {
        if (closed) {
            return;
        }
        boolean same = next.clusterId().equals(mirror.sourceClusterId());
        metadata = same ? next : null;
        regroup(true);
        if (same) {
            watch(next);
        }
        endRefresh(
                same
                        ? ""
                        : "The source's address now leads to cluster %s, not %s. Nothing is copied from it."
                                .formatted(next.clusterId(), mirror.sourceClusterId()));
    }

    private void endRefresh(String found) {
        if (closed) {
            return;
        }
        boolean copying = copiers.stream().anyMatch(PartitionCopier::isCopying);
        if (copying && !found.isEmpty() && trouble.isEmpty()) {
            LOG.warn("Mirror '{}' cannot read its source, and keeps trying: {}", mirror.name(), found);
        }
        trouble = found;
        refreshSoon |= copying && !found.isEmpty();
        nextRefresh =
                loop.schedule(refreshSoon ? MIN_REFRESH_MS * (found.isEmpty() ? 1 : 4) : REFRESH_MS, this::refresh);
    }

    /** @param fresh whether the metadata has just been read, so that a partition which it lacks is gone */
    private void regroup(boolean fresh) {
        Map<Integer, Map<PartitionCopier, Integer>> byLeader = new TreeMap<>();
        SourceMetadata known = metadata;
        for (PartitionCopier copier : copiers) {
            if (known != null && copier.isCopying() && (fresh || isIn(known, copier))) {
                copier.locate(known).ifPresent(found -> {
                    if (found.leader() == SourceMetadata.NO_LEADER) {
                        refreshSoon();
                    } else {
                        byLeader.computeIfAbsent(found.leader(), leader -> new LinkedHashMap<>())
                                .put(copier, found.leaderEpoch());
                    }
                });
            }
        }
        sourceLeaders = Math.max(1, byLeader.size());
        fetchers.forEach((broker, fetcher) -> fetcher.assign(byLeader.getOrDefault(broker, Map.of())));
        byLeader.forEach((broker, led) -> fetchers.computeIfAbsent(broker, id -> new SourceBrokerFetcher(id, shared))
                .assign(led));
        if (known != null) {
            fetchers.keySet()
                    .removeIf(broker ->
                            !byLeader.containsKey(broker) && !known.brokers().containsKey(broker));
        }
    }

    /** Reads where the promoted and the stopped partitions end at the source. */
    private void watch(SourceMetadata known) {
        List<PartitionCopier> watched = copiers.stream()
                .filter(copier -> !copier.isCopying() && isIn(known, copier))
                .toList();
        if (watching || watched.isEmpty()) {
            return;
        }
        watching = true;
        long askedAtMs = clock.millis();
        Reply<Map<PartitionName, SourceOffsets>> reply = Reply.of(
                bounds -> {
                    watching = false;
                    watched.forEach(copier -> Optional.ofNullable(bounds.get(copier.name()))
                            .ifPresent(found -> copier.onWatched(new SourceReading(found, askedAtMs))));
                },
                failure -> {
                    watching = false;
                    LOG.debug("Mirror '{}' could not watch its source: {}", mirror.name(), failure.getMessage());
                });
        source.offsets(watched.stream().map(PartitionCopier::name).toList(), reply.on(loop));
    }
}
