package io.tideline.client.internal.consumer;

import io.micrometer.core.instrument.MeterRegistry;
import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicNames;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.OffsetQuery.Edge;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A consumer's assigned partitions, their positions and the poll loop. It is confined to the caller's thread. */
public final class ConsumerAssignment<T> {
    private static final Logger LOG = LoggerFactory.getLogger(ConsumerAssignment.class);

    private final ConsumerSettings settings;
    private final RecordDecoder<T> decoder;
    private final ClusterConnection cluster;
    private final OffsetFetcher offsets;
    private final Fetcher fetcher;
    private final FetchBuffer buffer;
    private final ConsumerMeters meters;
    private final Map<PartitionName, PartitionReader<T>> readers = new LinkedHashMap<>();

    /** A copy of {@link #readers} for other threads. */
    private volatile Map<PartitionName, PartitionReader<T>> sharedReaders = Map.of();

    /** The readers that are not fetching. They start at the next poll, so that a seek before it wastes no fetch. */
    private final Set<PartitionReader<T>> notFetching = new LinkedHashSet<>();

    /** The fetch result that the last poll did not finish. */
    private @Nullable CompletedFetch current;

    private boolean closed;

    public ConsumerAssignment(Map<String, String> given, MeterRegistry registry, RecordDecoder<T> decoder) {
        this.settings = new ConsumerSettings(given);
        this.decoder = decoder;
        this.cluster = new ClusterConnection(settings.connection, settings.connection.apiTimeout());
        this.offsets = new OffsetFetcher(cluster, settings.readCommitted);
        this.fetcher = new Fetcher(cluster, settings);
        this.buffer = fetcher.buffer();
        this.meters = new ConsumerMeters(registry, settings.connection.clientId(), buffer);
    }

    public ClusterConnection cluster() {
        return cluster;
    }

    public Optional<GroupSettings> groupSettings() {
        return settings.group;
    }

    public OffsetFetcher offsets() {
        checkOpen();
        return offsets;
    }

    public Set<PartitionName> partitions() {
        return readers.keySet();
    }

    public void assign(Collection<PartitionName> partitions) {
        checkOpen();
        partitions.forEach(partition -> TopicNames.check(partition.topic()));
        Set<PartitionName> wanted = Set.copyOf(partitions);
        for (PartitionReader<T> reader : List.copyOf(readers.values())) {
            if (!wanted.contains(reader.partition())) {
                stopFetching(reader);
                notFetching.remove(reader);
                readers.remove(reader.partition());
            }
        }
        for (PartitionName partition : partitions) {
            if (!readers.containsKey(partition)) {
                var reader = new PartitionReader<>(partition, decoder);
                readers.put(partition, reader);
                notFetching.add(reader);
            }
        }
        sharedReaders = Map.copyOf(readers);
    }

    public void seek(PartitionName partition, long offset) {
        if (offset < 0) {
            throw new ApiException(
                    ErrorCode.OFFSET_OUT_OF_RANGE, "Offsets count from 0, so there is no offset " + offset + ".");
        }
        PartitionReader<T> reader = readerOf(partition);
        stopFetching(reader);
        if (reader.reportedLost) {
            reader.seek(FetchPosition.withoutEpoch(offset), true);
        } else {
            reader.seekWithEpoch(offset, true);
        }
    }

    public void seekTo(Edge edge, Collection<PartitionName> partitions) throws InterruptedException {
        partitions.forEach(this::readerOf);
        offsets.positionsAt(partitions, edge).forEach((partition, position) -> {
            PartitionReader<T> reader = readerOf(partition);
            stopFetching(reader);
            reader.seek(position, false);
        });
    }

    public long position(PartitionName partition) throws InterruptedException {
        PartitionReader<T> reader = readerOf(partition);
        if (reader.position().isEmpty()) {
            if (settings.start == null) {
                throw PartitionReader.noPosition(partition);
            }
            seekTo(settings.start, List.of(partition));
        }
        return reader.position().orElseThrow();
    }

    /** The positions of those partitions that have one. */
    public Map<PartitionName, Long> positions() {
        Map<PartitionName, Long> positions = new LinkedHashMap<>();
        readers.forEach((partition, reader) -> reader.position().ifPresent(offset -> positions.put(partition, offset)));
        return positions;
    }

    /** Gives its leader epoch to each offset that this consumer has passed. Any thread may call this. */
    public Map<PartitionName, FetchPosition> withEpochs(Map<PartitionName, Long> offsets) {
        Map<PartitionName, FetchPosition> positions = new LinkedHashMap<>();
        offsets.forEach((partition, offset) -> {
            PartitionReader<T> reader = sharedReaders.get(partition);
            positions.put(partition, reader == null ? FetchPosition.withoutEpoch(offset) : reader.positionAt(offset));
        });
        return positions;
    }

    /** The topic ids by name, for the topics that have been read from. */
    public Map<String, String> topicIds() {
        Map<String, String> ids = new HashMap<>();
        readers.forEach((partition, reader) -> reader.topicId().ifPresent(id -> ids.put(partition.topic(), id)));
        return ids;
    }

    /** Reads nothing of a new partition until {@link #start} or a seek. */
    public void deferStart(PartitionName partition) {
        readerOf(partition).awaitsStart = true;
    }

    public boolean awaitsStart(PartitionName partition) {
        return readerOf(partition).awaitsStart;
    }

    /** Starts a deferred partition, unless a seek came first. Without an offset, {@code auto.offset.reset} decides. */
    public void start(PartitionName partition, @Nullable FetchPosition committed) {
        PartitionReader<T> reader = readerOf(partition);
        if (reader.awaitsStart) {
            reader.awaitsStart = false;
            notFetching.add(reader);
            if (committed != null) {
                reader.seek(committed, false);
            }
        }
    }

    /** Pausing drops the prefetched batches, which would otherwise take buffer space from the other partitions. */
    public void setPaused(Collection<PartitionName> partitions, boolean paused) {
        for (PartitionReader<T> reader : partitions.stream().map(this::readerOf).toList()) {
            if (reader.paused != paused) {
                reader.paused = paused;
                stopFetching(reader);
            }
        }
    }

    public List<PartitionName> paused() {
        return readers.values().stream()
                .filter(reader -> reader.paused)
                .map(PartitionReader::partition)
                .toList();
    }

    public void checkAssigned() {
        checkOpen();
        if (readers.isEmpty()) {
            throw new IllegalStateException("The consumer has no partitions to poll. Call assign or subscribe first.");
        }
    }

    public List<T> poll(Duration timeout, PollHook pollHook) throws InterruptedException {
        long start = System.nanoTime();
        long timeoutNanos = Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
        List<T> records = new ArrayList<>();
        if (buffer.takeWakeup()) {
            return records;
        }
        long left;
        long pause;
        do {
            pause = pollHook.run();
            startFetches();
            drainInto(records);
            left = timeoutNanos - (System.nanoTime() - start);
        } while (records.isEmpty()
                && left > 0
                && (!notFetching.isEmpty() || buffer.awaitCompletedFetch(Math.min(left, pause))));
        meters.returned(records.size());
        return records;
    }

    private void startFetches() {
        if (notFetching.isEmpty()) {
            return;
        }
        List<PartitionFetchState> fetchStates = new ArrayList<>();
        try {
            for (var waiting = notFetching.iterator(); waiting.hasNext(); waiting.remove()) {
                PartitionReader<T> reader = waiting.next();
                if (!reader.paused && !reader.awaitsStart) {
                    fetchStates.add(reader.startFetching(settings.start));
                }
            }
        } finally {
            cluster.post(() -> fetcher.start(fetchStates));
        }
    }

    private void drainInto(List<T> records) {
        while (records.size() < settings.maxPollRecords && (current != null || takeCompletedFetch())) {
            if (current instanceof CompletedFetch.Chunk chunk) {
                read(chunk, records);
            } else if (!records.isEmpty()) {
                return; // Records already read must be returned, so the failure waits for the next poll.
            } else if (current instanceof CompletedFetch.Stop stop) {
                onStop(readerOf(stop.fetchState().partition), stop.failure());
            }
        }
    }

    private boolean takeCompletedFetch() {
        current = buffer.poll();
        if (current instanceof CompletedFetch.Chunk chunk) {
            meters.read(chunk.batches().readableBytes());
            readerOf(chunk.fetchState().partition).begin(chunk.batches().nioBuffer(), chunk.aborted());
        }
        return current != null;
    }

    private void read(CompletedFetch.Chunk chunk, List<T> records) {
        try {
            if (!readerOf(chunk.fetchState().partition).readInto(records, settings.maxPollRecords)) {
                return;
            }
            current = null;
        } catch (ApiException corruption) {
            current = new CompletedFetch.Stop(chunk.fetchState(), corruption);
        }
        buffer.release(chunk);
    }

    /**
     * Resets the offset or throws. The position then stays, so the failure repeats until it is fixed or sought past.
     */
    private void onStop(PartitionReader<T> reader, ApiException failure) {
        stopFetching(reader);
        if (failure.code() != ErrorCode.OFFSET_OUT_OF_RANGE) {
            throw failure;
        }
        if (failure.toProto().hasDivergedAt()) {
            onDiverged(reader, reader.firstLostOffset(failure.toProto()));
        } else if (!settings.resetsLostPosition || reader.isSought()) {
            reader.reportedLost = true;
            throw failure;
        } else {
            LOG.warn("Moving {} as auto.offset.reset says. {}", reader.partition(), failure.getMessage());
            reader.unplace();
        }
    }

    private void onDiverged(PartitionReader<T> reader, long firstLost) {
        String loss = "%s has lost the records from offset %d on since they were read."
                .formatted(reader.partition(), firstLost);
        if (!settings.resetsLostPosition) {
            reader.reportedLost = true;
            throw new ApiException(ErrorCode.OFFSET_OUT_OF_RANGE, loss + " Seek there for those that replace them.");
        }
        LOG.warn("{} Going back there, since auto.offset.reset is set.", loss);
        reader.seekWithEpoch(firstLost, false);
    }

    private void stopFetching(PartitionReader<T> reader) {
        notFetching.add(reader);
        PartitionFetchState fetchState = reader.stopFetching();
        if (fetchState == null) {
            return;
        }
        fetchState.ended = true;
        if (current != null && current.fetchState().ended) {
            buffer.release(current);
            current = null;
        }
        buffer.purge();
        cluster.post(() -> fetcher.drop(fetchState));
    }

    private PartitionReader<T> readerOf(PartitionName partition) {
        checkOpen();
        PartitionReader<T> reader = readers.get(partition);
        if (reader == null) {
            throw new IllegalStateException(partition + " is not assigned to this consumer.");
        }
        return reader;
    }

    /** Makes the waiting poll, or else the next one, return at once. Any thread may call this. */
    public void wakeup() {
        buffer.wakeup();
    }

    /** Makes a waiting poll run its {@link PollHook} and then keep waiting. Any thread may call this. */
    public void nudge() {
        buffer.nudge();
    }

    public boolean isClosed() {
        return closed;
    }

    public void checkOpen() {
        if (closed) {
            throw new IllegalStateException("The consumer is closed.");
        }
    }

    public void close() {
        if (!closed) {
            assign(List.of());
            closed = true;
            cluster.post(fetcher::close);
            cluster.close();
            meters.close();
        }
    }
}
