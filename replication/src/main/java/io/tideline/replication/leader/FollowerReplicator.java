package io.tideline.replication.leader;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.tideline.internal.Chunk;
import io.tideline.internal.Position;
import io.tideline.log.Log;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.replication.CopiedBatches;
import io.tideline.replication.LocalPartition;
import io.tideline.replication.read.ReplicaLogReader;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.stream.LeaderStream;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The sender of a leader's log to one follower. It pushes the log as it grows, at most a window of bytes ahead of what
 * the follower reports. A large batch is read and sent a piece at a time, so the leader never holds all of it.
 */
final class FollowerReplicator {
    private static final int CHUNK_BYTES = 512 << 10;
    private static final int WINDOW_BYTES = 4 << 20;

    /** What a replicator needs from its leader. */
    interface Owner {
        /** Has every replicator push once the loop's current task is over. */
        void pushSoon();

        /** Ends the replicator's subscription. */
        void drop(FollowerReplicator replicator, String reason);

        /** The offset up to which this follower may be sent batches. */
        long replicationLimitFor(int follower);

        /** The offset below which every replica has compacted its log. */
        long cleanedEverywhere();

        long leadershipCheckNumber();
    }

    private record Sent(long endOffset, int bytes) {}

    private final Owner owner;
    private final Loop loop;
    private final LeaderServices services;
    private final ReplicaLogReader reader;
    private final Log log;
    private final LeaderStream.Subscription subscription;
    private final ReplicationThrottle throttle;
    private final Runnable onRoom;
    private final Reply<ReplicaLogReader.Next> onRead = Reply.of(this::onRead, this::onReadFailed);
    private final Queue<Sent> inFlight = new ArrayDeque<>();
    private long inFlightBytes;
    private long nextOffset;
    /** The batch at {@code nextOffset}, while it is being sent in pieces. */
    private @Nullable OutgoingBatch large;

    private long flushOffset;
    private Chunk lastSent = Chunk.getDefaultInstance();
    private boolean waitingForRoom;
    private boolean reading;
    private boolean closed;

    FollowerReplicator(
            Owner owner,
            LocalPartition replica,
            LeaderServices services,
            Log log,
            ReplicaLogReader reader,
            LeaderStream.Subscription subscription,
            long fromOffset) {
        this.owner = owner;
        this.loop = replica.loop();
        this.services = services;
        this.reader = reader;
        this.log = log;
        this.subscription = subscription;
        this.nextOffset = fromOffset;
        this.throttle = new ReplicationThrottle(replica, subscription.brokerId(), services.quotas(), () -> {
            push();
            return reading;
        });
        this.onRoom = () -> loop.execute(() -> {
            waitingForRoom = false;
            push();
        });
    }

    LeaderStream.Subscription subscription() {
        return subscription;
    }

    void push() {
        if (!hasMoreToPush()) {
            return;
        }
        OutgoingBatch batch = large;
        // A large batch was charged to the throttle whole. It is not slowed while it holds the follower's memory.
        int allowed = batch == null ? throttle.allowance(CHUNK_BYTES) : batch.nextPieceBytes();
        if (allowed == 0) {
            return;
        }
        waitingForRoom = !subscription.credit().reserve(CHUNK_BYTES, onRoom);
        if (waitingForRoom) {
            return;
        }
        reading = true;
        if (batch == null) {
            reader.copyOrOpen(
                    nextOffset, limit(), allowed, services.pieceLimits().maxWholeBytesAt(services.level()), onRead);
        } else {
            reader.copyPiece(
                    nextOffset, batch.reader(), allowed, Reply.of(piece -> onPiece(batch, piece), this::onReadFailed));
        }
    }

    /** Sends the high watermark and the other offsets in an empty chunk, if no chunk of batches has carried them. */
    void pushOffsets() {
        if (hasUnsentOffsets() && !waitingForRoom && inFlightBytes < WINDOW_BYTES) {
            send(Chunk.newBuilder(), Unpooled.EMPTY_BUFFER);
        }
    }

    boolean hasUnsentOffsets() {
        return lastSent.getHighWatermark() != log.highWatermark()
                || lastSent.getStartOffset() != log.startOffset()
                || lastSent.getCleanedOffset() != owner.cleanedEverywhere()
                || lastSent.getRollCall() != owner.leadershipCheckNumber()
                || lastSent.getFlushOffset() != flushOffset;
    }

    /** Asks the follower to fsync this far, once the loop's current task is over. */
    void askToFlush(long offset) {
        if (offset != flushOffset) {
            flushOffset = offset;
            owner.pushSoon();
        }
    }

    /** Sends a new flush offset without waiting for a chunk or a tick, since a write is waiting for that fsync. */
    void pushFlushOffset() {
        if (!closed && lastSent.getFlushOffset() != flushOffset) {
            pushOffsets();
        }
    }

    ReplicationThrottle throttle() {
        return throttle;
    }

    /** Whether the follower has all that was sent, and only a slow read or a leadership transfer holds back more. */
    boolean isLeaderLimited() {
        if (large != null) {
            return reading && large.followerHasAllSent();
        }
        return inFlight.isEmpty() && (reading || (nextOffset >= limit() && nextOffset < log.endOffset()));
    }

    void onReceived(Position position) {
        long endOffset = position.getEndOffset();
        // A report with a lower end is about the batch before this one.
        if (large != null && endOffset == nextOffset && position.hasReceivedBytes()) {
            large.onReceived(position.getReceivedBytes());
        }
        while (!inFlight.isEmpty() && inFlight.element().endOffset() <= endOffset) {
            inFlightBytes -= inFlight.remove().bytes();
        }
        if (hasMoreToPush()) {
            owner.pushSoon();
        }
    }

    void close() {
        closed = true;
        // A read that is under way may be using the batch's file on another thread.
        if (!reading) {
            closeLarge();
        }
    }

    private boolean hasMoreToPush() {
        if (closed || waitingForRoom || reading) {
            return false;
        }
        return large != null ? large.maySend() : nextOffset < limit() && inFlightBytes < WINDOW_BYTES;
    }

    private long limit() {
        return owner.replicationLimitFor(subscription.brokerId());
    }

    private void onRead(ReplicaLogReader.Next next) {
        if (next instanceof ReplicaLogReader.Next.Whole whole) {
            onBatches(whole.batches());
        } else if (next instanceof ReplicaLogReader.Next.Large opened) {
            announce(new OutgoingBatch(opened.reader(), new PieceWindow(services.pieceLimits(), loop)));
        }
    }

    private void onBatches(CopiedBatches batches) {
        int size = batches.bytes().readableBytes();
        endRead(size);
        if (closed || size == 0) {
            batches.bytes().release();
            return;
        }
        send(Chunk.newBuilder(), batches.bytes());
        onSent(batches.endOffset(), size);
        if (hasMoreToPush()) {
            owner.pushSoon();
        }
    }

    private void announce(OutgoingBatch batch) {
        large = batch;
        endRead(batch.reader().sizeInBytes());
        if (closed) {
            return;
        }
        if (services.level().isAtLeast(FeatureLevel.V2)) {
            send(Chunk.newBuilder().setPiece(batch.advance(0)), Unpooled.EMPTY_BUFFER);
        } else {
            // Release 0.1.0 stored such batches. Sending one whole would break the stream for every partition on it.
            owner.drop(
                    this,
                    "the batch at offset %d is too large to be copied until every broker is upgraded"
                            .formatted(nextOffset));
        }
    }

    private void onPiece(OutgoingBatch batch, ByteBuf piece) {
        endRead(0);
        if (closed) {
            piece.release();
            return;
        }
        send(Chunk.newBuilder().setPiece(batch.advance(piece.readableBytes())), piece);
        if (batch.isSent()) {
            onSent(batch.reader().endOffset(), batch.reader().sizeInBytes());
            closeLarge();
        }
        if (hasMoreToPush()) {
            owner.pushSoon();
        }
    }

    private void onSent(long endOffset, int bytes) {
        nextOffset = endOffset;
        inFlight.add(new Sent(endOffset, bytes));
        inFlightBytes += bytes;
    }

    private void endRead(int chargedBytes) {
        subscription.credit().unreserve(CHUNK_BYTES);
        reading = false;
        throttle.onRead(chargedBytes);
        if (closed) {
            closeLarge();
        }
    }

    private void closeLarge() {
        if (large != null) {
            large.close();
            large = null;
        }
    }

    private void onReadFailed(ApiException failure) {
        endRead(0);
        if (!closed) {
            owner.drop(this, failure.getMessage());
        }
    }

    private void send(Chunk.Builder chunk, ByteBuf records) {
        lastSent = chunk.setFromOffset(nextOffset)
                .setSize(records.readableBytes())
                .setHighWatermark(log.highWatermark())
                .setStartOffset(log.startOffset())
                .setCleanedOffset(owner.cleanedEverywhere())
                .setRollCall(owner.leadershipCheckNumber())
                .setFlushOffset(flushOffset)
                .build();
        subscription.send(lastSent, records);
    }
}
