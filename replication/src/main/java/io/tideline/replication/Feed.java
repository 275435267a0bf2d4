package io.tideline.replication;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.tideline.internal.Chunk;
import io.tideline.log.Log;
import io.tideline.model.Failure;
import io.tideline.replication.loop.Reply;
import io.tideline.replication.stream.FeedSession;
import java.util.ArrayDeque;
import java.util.Queue;

/** Pushes a leader's log to one follower as it grows, at most a window of bytes ahead of what the follower reports. */
final class Feed {
    private static final int CHUNK_BYTES = 512 << 10;
    private static final int WINDOW_BYTES = 4 << 20;

    private record Sent(long endOffset, int bytes) {}

    private final Leader leader;
    private final Log log;
    private final FeedSession.Subscription subscription;
    private final FeedPace pace;
    private final Runnable onRoom;
    private final Reply<Batches> onRead = Reply.of(this::onRead, this::onReadFailed);
    private final Queue<Sent> inFlight = new ArrayDeque<>();
    private long inFlightBytes;
    private long nextOffset;
    private long flushOffset;
    private Chunk lastSent = Chunk.getDefaultInstance();
    private boolean waitingForRoom;
    private boolean reading;
    private boolean closed;

    Feed(Leader leader, Log log, FeedSession.Subscription subscription, long fromOffset) {
        this.leader = leader;
        this.log = log;
        this.subscription = subscription;
        this.nextOffset = fromOffset;
        this.pace = leader.paceFor(subscription.brokerId(), () -> {
            push();
            return reading;
        });
        this.onRoom = () -> leader.loop().execute(() -> {
            waitingForRoom = false;
            push();
        });
    }

    FeedSession.Subscription subscription() {
        return subscription;
    }

    void push() {
        int allowed = hasMoreToPush() ? pace.allowance(CHUNK_BYTES) : 0;
        if (allowed == 0) {
            return;
        }
        waitingForRoom = !subscription.room().reserve(CHUNK_BYTES, onRoom);
        if (!waitingForRoom) {
            reading = true;
            leader.reader().copy(nextOffset, limit(), allowed, onRead);
        }
    }

    /** Offsets ride on chunks. This sends them by themselves, when no chunk has come along to take them. */
    void pushOffsets() {
        if (hasUnsentOffsets() && !waitingForRoom && inFlightBytes < WINDOW_BYTES) {
            send(Unpooled.EMPTY_BUFFER);
        }
    }

    boolean hasUnsentOffsets() {
        return lastSent.getHighWatermark() != log.highWatermark()
                || lastSent.getStartOffset() != log.startOffset()
                || lastSent.getCleanedOffset() != leader.cleanedEverywhere()
                || lastSent.getRollCall() != leader.rollCallNumber()
                || lastSent.getFlushOffset() != flushOffset;
    }

    /** Asks the follower to fsync this far, once this turn of the loop is over. */
    void askToFlush(long offset) {
        if (offset != flushOffset) {
            flushOffset = offset;
            leader.pushSoon();
        }
    }

    /** Someone is waiting for that fsync, so the request does not wait for a chunk or a tick. */
    void pushFlushOffset() {
        if (!closed && lastSent.getFlushOffset() != flushOffset) {
            pushOffsets();
        }
    }

    FeedPace pace() {
        return pace;
    }

    /** The follower has all that was sent, and more would have been but for a slow read or a slow heir. */
    boolean isStarved() {
        return inFlight.isEmpty() && (reading || (nextOffset >= limit() && nextOffset < log.endOffset()));
    }

    void onReceived(long endOffset) {
        while (!inFlight.isEmpty() && inFlight.element().endOffset() <= endOffset) {
            inFlightBytes -= inFlight.remove().bytes();
        }
        if (hasMoreToPush()) {
            leader.pushSoon();
        }
    }

    void close() {
        closed = true;
    }

    private boolean hasMoreToPush() {
        return !closed && !waitingForRoom && !reading && nextOffset < limit() && inFlightBytes < WINDOW_BYTES;
    }

    private long limit() {
        return leader.feedLimitFor(subscription.brokerId());
    }

    private void onRead(Batches batches) {
        subscription.room().unreserve(CHUNK_BYTES);
        reading = false;
        int size = batches.bytes().readableBytes();
        pace.onRead(size);
        if (closed || size == 0) {
            batches.bytes().release();
            return;
        }
        send(batches.bytes());
        nextOffset = batches.endOffset();
        inFlight.add(new Sent(nextOffset, size));
        inFlightBytes += size;
        if (hasMoreToPush()) {
            leader.pushSoon();
        }
    }

    private void onReadFailed(Failure failure) {
        reading = false;
        pace.onRead(0);
        subscription.room().unreserve(CHUNK_BYTES);
        if (!closed) {
            leader.drop(this, failure.getMessage());
        }
    }

    private void send(ByteBuf records) {
        lastSent = Chunk.newBuilder()
                .setFromOffset(nextOffset)
                .setSize(records.readableBytes())
                .setHighWatermark(log.highWatermark())
                .setStartOffset(log.startOffset())
                .setCleanedOffset(leader.cleanedEverywhere())
                .setRollCall(leader.rollCallNumber())
                .setFlushOffset(flushOffset)
                .build();
        subscription.send(lastSent, records);
    }
}
