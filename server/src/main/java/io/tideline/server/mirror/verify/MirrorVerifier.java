package io.tideline.server.mirror.verify;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.tideline.coordinator.cluster.controller.TopicSettings;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.MirrorDefinition;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.internal.CompactionCheckState;
import io.tideline.log.config.LogConfig;
import io.tideline.log.config.LogSettings;
import io.tideline.log.read.LogSlice;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.record.BatchView;
import io.tideline.replication.CopiedBatches;
import io.tideline.replication.IsolationLevel;
import io.tideline.replication.ReadView;
import io.tideline.replication.state.CopyState;
import io.tideline.replication.state.TopicMirror;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceFetch;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.source.SourceOffsets;
import io.tideline.server.mirror.source.SourcePosition;
import io.tideline.server.mirror.sync.LoopFutures;
import io.tideline.server.mirror.sync.MirrorTarget;
import io.tideline.server.mirror.verify.CompactionCheck.Extent;
import io.tideline.server.mirror.verify.StretchComparison.Side;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.VerifyMirrorRequest;
import io.tideline.v1.VerifyMirrorResponse;
import java.nio.ByteBuffer;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The comparison of the partitions that this broker leads with their sources, a bounded stretch for each request. It keeps
 * nothing of a verification, so a client can go on at the next leader. Any thread may call it.
 */
public final class MirrorVerifier {
    private static final int STRETCH_BYTES = 2 << 20;
    private static final int MAX_STRETCHES = 8;
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    private final MirrorTarget target;
    private final PartitionRouter partitions;
    private final Executor reads;
    private final InstantSource clock;
    private final VerificationSources sources;

    // Owned by the target's loop.
    private int stretches;
    private boolean stopped;

    /** @param reads may block on the disk, and decompress */
    public MirrorVerifier(
            MirrorTarget target,
            SourceCluster.Connector connector,
            PartitionRouter partitions,
            Executor reads,
            InstantSource clock) {
        this.target = target;
        this.partitions = partitions;
        this.reads = reads;
        this.clock = clock;
        this.sources = new VerificationSources(connector, target.futures());
    }

    /** @param reply fails with {@code UNAVAILABLE} or {@code NOT_LEADER} if the request should be repeated */
    public void verify(VerifyMirrorRequest request, Reply<VerifyMirrorResponse> reply) {
        target.futures().run(() -> verify(request), reply);
    }

    public void stop() {
        target.futures().loop().execute(() -> {
            stopped = true;
            sources.closeAll();
        });
    }

    private CompletableFuture<VerifyMirrorResponse> verify(VerifyMirrorRequest request) {
        if (stopped || stretches >= MAX_STRETCHES) {
            throw new ApiException(ErrorCode.UNAVAILABLE, "This broker cannot verify more at the moment. Retry.");
        }
        var stretch = new Stretch(request);
        stretches++;
        return stretch.run().whenComplete((response, failure) -> {
            stretches--;
            if (failure != null) {
                stretch.session.forgetMetadata();
            }
        });
    }

    /** One request. Our end is read before the source's, so the source must have all that is compared. */
    private final class Stretch {
        private final PartitionName name;
        private final MirrorDefinition mirror;
        private final TopicImage topic;
        private final TopicMirror link;
        private final ReadView copy;
        private final long requestedFrom;
        private final ByteString continuation;
        private final long end;
        /** Where the copy ends for good, if it has been promoted or has stopped. */
        private final OptionalLong lastEnd;

        private final VerificationSources.Session session;

        Stretch(VerifyMirrorRequest request) {
            MetadataImage view = target.view();
            name = new PartitionName(request.getTopic(), request.getPartition());
            mirror = view.mirror(request.getName());
            topic = view.topic(name.topic());
            link = topic.mirror()
                    .filter(found -> found.name().equals(mirror.name()))
                    .orElseThrow(() -> invalid("Topic '%s' is not of %s.".formatted(topic.name(), mirror)));
            Optional<CopyState.End> copyEnd = view.partition(name).copy().end();
            copy = partitions.partition(name).readView();
            long available = Math.min(
                    copy.highWatermark(), copyEnd.map(CopyState.End::offset).orElse(Long.MAX_VALUE));
            copy.checkCurrent();
            boolean ended = copyEnd.isPresent()
                    || view.partition(name).copy().stopReason().isPresent();
            lastEnd = ended ? OptionalLong.of(available) : OptionalLong.empty();
            requestedFrom = request.getFromOffset();
            continuation = request.getContinuation();
            end = request.hasEndOffset() ? request.getEndOffset() : available;
            if (requestedFrom < 0 || end < 0) {
                throw invalid("An offset cannot be negative.");
            }
            if (end > available || (link.promoted() && copyEnd.isEmpty())) {
                throw unavailable("The end of " + name + " has not settled here.");
            }
            session = sources.of(mirror);
        }

        CompletableFuture<VerifyMirrorResponse> run() {
            return session.metadataWith(name, link.sourceTopicId())
                    .thenCompose(metadata -> {
                        SourceMetadata.Partition original = originalIn(metadata);
                        return target.futures()
                                .<Map<PartitionName, SourceOffsets>>call(
                                        reply -> session.source.offsets(List.of(name), reply))
                                .thenCompose(offsets -> fetchAndCompare(
                                        original,
                                        Optional.ofNullable(offsets.get(name))
                                                .orElseThrow(() -> unavailable(
                                                        "The source's leader of " + name + " does not answer."))));
                    })
                    .exceptionally(thrown -> {
                        // A client would take these codes for its own.
                        ApiException failure = LoopFutures.failureOf(thrown);
                        throw failure.code() == ErrorCode.AUTHENTICATION_FAILED
                                        || failure.code() == ErrorCode.NOT_AUTHORIZED
                                ? invalid(failure.getMessage())
                                : failure;
                    });
        }

        private SourceMetadata.Partition originalIn(SourceMetadata metadata) {
            SourceMetadata.Topic original = metadata.topics().get(name.topic());
            if (!metadata.clusterId().equals(mirror.sourceClusterId())) {
                throw invalid("The source's addresses now lead to another cluster.");
            }
            if (original == null || !original.id().equals(link.sourceTopicId())) {
                throw invalid("The source's topic '%s' is gone, or has been made again.".formatted(name.topic()));
            }
            return metadata.partition(name).orElseThrow(() -> invalid("The source has no partition " + name + "."));
        }

        private CompletableFuture<VerifyMirrorResponse> fetchAndCompare(
                SourceMetadata.Partition original, SourceOffsets bounds) {
            long from = Math.min(end, Math.max(requestedFrom, Math.min(bounds.logStart(), copy.startOffset())));
            if (from == end || from < bounds.logStart() || from >= bounds.highWatermark()) {
                long emptyUntil = from < bounds.logStart() ? bounds.logStart() : end;
                return compare(from, emptyUntil, NOTHING, bounds);
            }
            var position = new SourcePosition(
                    name, link.sourceTopicId(), original.leaderEpoch(), from, SourcePosition.NO_EPOCH);
            return target.futures()
                    .<SourceFetch>call(reply ->
                            session.source.fetch(original.leader(), List.of(position), STRETCH_BYTES, 0, reply))
                    .thenCompose(fetched -> LoopFutures.done()
                            .thenCompose(start -> {
                                ByteBuffer batches =
                                        batchesOf(fetched.partitions().get(name));
                                return compare(from, endOf(batches), batches, bounds);
                            })
                            .whenComplete((response, failure) -> fetched.close()));
        }

        private ByteBuffer batchesOf(SourceFetch.@Nullable Result result) {
            if (result instanceof SourceFetch.Refused refused) {
                boolean lasts = refused.cause() == SourceFetch.Cause.NOT_AUTHORIZED
                        || refused.cause() == SourceFetch.Cause.OLD_FORMAT;
                throw lasts ? invalid(refused.message()) : unavailable(refused.message());
            }
            if (result instanceof SourceFetch.Batches batches && batches.bytes().hasRemaining()) {
                return batches.bytes();
            }
            throw unavailable("The source sent no records of " + name + ".");
        }

        /** @param sourceUntil the source has nothing but {@code original} from {@code from} up to this offset */
        private CompletableFuture<VerifyMirrorResponse> compare(
                long from, long sourceUntil, ByteBuffer original, SourceOffsets bounds) {
            Optional<LogConfig.Compaction> compaction = LogSettings.resolve(
                            target.brokerSettings(), TopicSettings.SET.parse(topic.settings()))
                    .compaction();
            return CompletableFuture.supplyAsync(
                            () -> withNeverCopied(
                                    readAndCompare(from, Math.min(end, sourceUntil), original, bounds, compaction),
                                    bounds),
                            reads)
                    .whenCompleteAsync(
                            (response, failure) -> {}, target.futures().loop());
        }

        /** What the source has beyond the end is lag while the copy goes on, and a difference once it does not. */
        private VerifyMirrorResponse withNeverCopied(VerifyMirrorResponse stretch, SourceOffsets bounds) {
            long first = lastEnd.orElse(Long.MAX_VALUE);
            if (stretch.getNextOffset() < end || bounds.highWatermark() <= first) {
                return stretch;
            }
            return stretch.toBuilder()
                    .setDifferentRecords(stretch.getDifferentRecords() + bounds.highWatermark() - first)
                    .addDifferences("The source has offsets %d to %d, which are no longer being copied."
                            .formatted(first, bounds.highWatermark() - 1))
                    .build();
        }

        private VerifyMirrorResponse readAndCompare(
                long from,
                long until,
                ByteBuffer original,
                SourceOffsets bounds,
                Optional<LogConfig.Compaction> compaction) {
            long start = copy.startOffset();
            var there = new Extent(bounds.logStart(), bounds.highWatermark() > end);
            // Until the promotion, our log starts where the source's does or did.
            var here = new Extent(link.promoted() ? start : 0, copy.highWatermark() > end);
            var tally = new VerificationTally();
            CompactionCheck check = compaction
                    .map(rules -> new CompactionCheck(
                            checkState(), there, here, clock.millis() - rules.tombstoneRetentionMs(), tally))
                    .orElse(null);
            if (check == null && !continuation.isEmpty()) {
                throw invalid("Topic '%s' has just ceased to be compacted. Verify it again.".formatted(topic.name()));
            }
            CopiedBatches read = from == until || from < start ? CopiedBatches.none(Math.max(from, start)) : read(from);
            long to = Math.min(until, read.endOffset());
            try {
                StretchComparison.compare(
                        from,
                        to,
                        new Side(original, there.removedBelow()),
                        new Side(read.bytes().nioBuffer(), here.removedBelow()),
                        check,
                        tally);
            } finally {
                read.bytes().release();
            }
            if (check != null && to < end) {
                tally.response().setContinuation(check.state().toByteString());
            } else if (check != null) {
                check.finish();
            }
            return tally.response().setEndOffset(end).build();
        }

        private CompactionCheckState checkState() {
            if (continuation.isEmpty() && requestedFrom > 0) {
                throw invalid(
                        "The compacted topic '%s' can only be verified from its start, with each response's continuation."
                                .formatted(topic.name()));
            }
            try {
                return continuation.isEmpty()
                        ? CompactionCheckState.newBuilder()
                                .setStartedMs(clock.millis())
                                .build()
                        : CompactionCheckState.parseFrom(continuation);
            } catch (InvalidProtocolBufferException malformed) {
                throw invalid("The continuation is not that of a response. " + malformed.getMessage());
            }
        }

        private CopiedBatches read(long from) {
            try (LogSlice slice = Objects.requireNonNull(
                    copy.slice(from, end, STRETCH_BYTES, IsolationLevel.READ_UNCOMMITTED, true))) {
                return copy.copy(slice);
            } catch (ApiException failure) {
                throw failure.code() == ErrorCode.OFFSET_OUT_OF_RANGE
                        ? unavailable("The start of " + name + " has just moved.")
                        : failure;
            }
        }
    }

    private static long endOf(ByteBuffer batches) {
        var batch = new BatchView();
        for (int at = batches.position(); at < batches.limit(); ) {
            at += batch.wrap(batches, at).sizeInBytes();
        }
        return batch.endOffset();
    }

    private static ApiException invalid(String message) {
        return new ApiException(ErrorCode.INVALID_REQUEST, message);
    }

    private static ApiException unavailable(String message) {
        return new ApiException(ErrorCode.UNAVAILABLE, message);
    }
}
