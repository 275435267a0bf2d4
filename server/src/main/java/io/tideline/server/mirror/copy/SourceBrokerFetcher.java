package io.tideline.server.mirror.copy;

import io.tideline.log.config.BrokerClock;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceFetch;
import io.tideline.server.mirror.source.SourceOffsets;
import io.tideline.server.mirror.source.SourcePosition;
import io.tideline.server.routing.FanIn;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The fetches from one broker of a source, one at a time, for all the partitions that it leads there and that this broker
 * leads here. The next fetch overlaps the replication of the last. It belongs to its {@link MirrorFetcher}'s loop.
 */
final class SourceBrokerFetcher {
    private static final int MAX_WAIT_MS = 500;
    private static final long IDLE_MS = 50;
    private static final long RETRY_MS = 500;
    private static final int MAX_UNSETTLED_FETCHES = 2;

    /** What the fetchers of one mirror share. */
    record Shared(
            SourceCluster source,
            Loop loop,
            BrokerClock clock,
            MirrorFetchMemory memory,
            FetchPace pace,
            IntSupplier fetchesAtOnce,
            Runnable refreshMetadata) {}

    private final int broker;
    private final Shared shared;
    /** The partitions with the source's leader epochs. Those that were last served come last, so that each gets its turn. */
    private final Map<PartitionCopier, Integer> partitions = new LinkedHashMap<>();

    private Loop.@Nullable Timer pause;
    private boolean fetching;
    private int unsettled;

    SourceBrokerFetcher(int broker, Shared shared) {
        this.broker = broker;
        this.shared = shared;
    }

    void assign(Map<PartitionCopier, Integer> led) {
        partitions.keySet().retainAll(led.keySet());
        partitions.putAll(led);
        fetchIfReady();
    }

    private void fetchIfReady() {
        if (fetching || pause != null || unsettled >= MAX_UNSETTLED_FETCHES || partitions.isEmpty()) {
            return;
        }
        long throttleMs = shared.pace().delayMs();
        if (throttleMs > 0) {
            pauseFor(throttleMs);
            return;
        }
        Map<PartitionCopier, SourcePosition> asked = new LinkedHashMap<>();
        partitions.forEach(
                (copier, epoch) -> copier.position(epoch).ifPresent(position -> asked.put(copier, position)));
        if (asked.isEmpty()) {
            pauseFor(IDLE_MS);
            return;
        }
        fetching = true;
        long askedAtMs = shared.clock().millis();
        shared.source()
                .fetch(
                        broker,
                        List.copyOf(asked.values()),
                        shared.pace().maxBytes(shared.fetchesAtOnce().getAsInt()),
                        MAX_WAIT_MS,
                        Reply.<SourceFetch>of(
                                        fetched -> onFetched(asked, askedAtMs, fetched),
                                        failure -> onFailure(asked, failure))
                                .on(shared.loop()));
    }

    private void onFetched(Map<PartitionCopier, SourcePosition> asked, long askedAtMs, SourceFetch fetched) {
        unsettled++;
        long bytes = fetched.batchBytes();
        shared.memory().hold(bytes);
        shared.pace().onFetched(bytes);
        Map<PartitionCopier, SourcePosition> outOfRange = new LinkedHashMap<>();
        var handled = new FanIn(() -> shared.loop().execute(() -> {
            fetched.close();
            shared.memory().release(bytes);
            explain(outOfRange);
        }));
        var settled = new FanIn(() -> shared.loop().execute(() -> {
            unsettled--;
            fetchIfReady();
        }));
        asked.forEach((copier, position) -> {
            SourceFetch.Result result =
                    Objects.requireNonNull(fetched.partitions().get(copier.name()));
            if (result instanceof SourceFetch.Batches batches && batches.bytes().hasRemaining()) {
                Optional.ofNullable(partitions.remove(copier)).ifPresent(epoch -> partitions.put(copier, epoch));
            } else if (result instanceof SourceFetch.Refused refused) {
                switch (refused.cause()) {
                    case OUT_OF_RANGE -> outOfRange.put(copier, position);
                    case RETRIABLE, UNKNOWN_TOPIC -> shared.refreshMetadata().run();
                    case NOT_AUTHORIZED, OLD_FORMAT -> {}
                }
            }
            copier.onFetched(position, askedAtMs, result, handled.expect(), settled.expect());
        });
        handled.done();
        settled.done();
    }

    /** Reads the bounds of the partitions whose offsets were out of range, and then goes on fetching. */
    private void explain(Map<PartitionCopier, SourcePosition> outOfRange) {
        if (outOfRange.isEmpty()) {
            finish();
            return;
        }
        Reply<Map<PartitionName, SourceOffsets>> reply = Reply.of(
                bounds -> {
                    var explained = new FanIn(() -> shared.loop().execute(this::finish));
                    outOfRange.forEach((copier, position) -> Optional.ofNullable(bounds.get(copier.name()))
                            .ifPresent(found -> copier.onOutOfRange(position, found, explained.expect())));
                    explained.done();
                },
                failure -> onFailure(outOfRange, failure));
        shared.source()
                .offsets(outOfRange.keySet().stream().map(PartitionCopier::name).toList(), reply.on(shared.loop()));
    }

    private void finish() {
        fetching = false;
        fetchIfReady();
    }

    private void onFailure(Map<PartitionCopier, SourcePosition> asked, ApiException failure) {
        fetching = false;
        asked.keySet().forEach(copier -> copier.onUnreachable(failure));
        shared.refreshMetadata().run();
        pauseFor(RETRY_MS);
    }

    private void pauseFor(long delayMs) {
        pause = shared.loop().schedule(delayMs, () -> {
            pause = null;
            fetchIfReady();
        });
    }
}
