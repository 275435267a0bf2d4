package io.tideline.server.fetch;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.log.read.LogSlice;
import io.tideline.loop.CoalescedTask;
import io.tideline.loop.Loop;
import io.tideline.model.ApiException;
import io.tideline.replication.IsolationLevel;
import io.tideline.replication.ReadView;
import io.tideline.replication.ReplicaThreads;
import io.tideline.server.access.CallerRights;
import io.tideline.server.routing.FanIn;
import io.tideline.server.routing.GuardedReply;
import io.tideline.server.routing.TrafficMeters;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A consumer's fetch from any number of partitions, through either listener. It waits for {@code minBytes}, as Kafka's
 * {@code DelayedFetch} does, and then for send credit. It belongs to one loop, and leaves it only to wait for the disk.
 *
 * @param <T> one partition's batches, in the form that the {@link FetchSink} gives them
 */
public final class FetchOperation<T> {
    /**
     * One partition of a fetch.
     *
     * @param view is asked once, when the fetch first reads the partition, and may throw an {@link ApiException}
     * @param lastEpoch the leader epoch of the batch that the consumer read last, to detect truncation by (KIP-320)
     */
    public record Want(String topic, Supplier<ReadView> view, long offset, OptionalInt lastEpoch, int maxBytes) {}

    /**
     * @param wants the earlier ones get the room in {@code maxBytes} first
     * @param answersAtGap whether to answer at once if compaction has left no batch between an offset and the visible end
     */
    public record Request(
            List<Want> wants,
            IsolationLevel isolation,
            int minBytes,
            int maxBytes,
            long maxWaitMs,
            boolean answersAtGap) {}

    public sealed interface Outcome<T> {}

    /** @param batches null if there are none. The receiver releases or closes them. */
    public record Found<T>(
            long startOffset,
            long highWatermark,
            long lastStableOffset,
            @Nullable T batches) implements Outcome<T> {}

    public record Failed<T>(ApiException failure) implements Outcome<T> {}

    private enum State {
        READY,
        AWAITING_CREDIT,
        AWAITING_DISK,
        ANSWERED
    }

    private final Request request;
    private final FetchSink<T> sink;
    private final Loop loop;
    private final CallerRights access;
    private final ReplicaThreads threads;
    private final TrafficMeters meters;
    private final Consumer<List<Outcome<T>>> done;
    private final CoalescedTask wake;
    /** By the index of the want. A fetch stays with the leader epoch in which it first read the partition. */
    private final @Nullable ReadView[] views;

    private State state = State.READY;
    private Loop.@Nullable Timer deadline;
    private boolean timeIsUp;
    private boolean cutShort;
    private boolean hasCredit;
    /** The credit that a pass needs, which grows if the first batch turns out to be larger than the fetch asked for. */
    private int creditBytes;

    FetchOperation(
            Request request,
            FetchSink<T> sink,
            Loop loop,
            CallerRights access,
            ReplicaThreads threads,
            TrafficMeters meters,
            Consumer<List<Outcome<T>>> done) {
        this.request = request;
        this.sink = sink;
        this.creditBytes = request.maxBytes();
        this.loop = loop;
        this.access = access;
        this.threads = threads;
        this.meters = meters;
        this.done = done;
        this.wake = new CoalescedTask(loop, this::attempt);
        this.views = new ReadView[request.wants().size()];
        this.timeIsUp = request.maxWaitMs() <= 0 || request.wants().isEmpty();
    }

    /** The outcomes come once, in the order of the wants, and perhaps before this returns. */
    public void start() {
        attempt();
    }

    /** Makes the fetch answer without batches, unless it has answered or is reading from the disk. */
    public void cutShort() {
        cutShort = true;
        timeIsUp = true;
        stopAwaitingCredit();
    }

    private void stopAwaitingCredit() {
        if (state == State.AWAITING_CREDIT) {
            state = State.READY;
        }
        attempt();
    }

    private void onDeadline() {
        timeIsUp = true;
        attempt();
    }

    private void attempt() {
        assert loop.inLoop();
        if (state != State.READY) {
            return;
        }
        Pass pass = new Pass(false);
        if (pass.run()) {
            conclude(pass);
            return;
        }
        pass.discard();
        if (pass.oversizeBytes > 0) {
            retryWithCredit(pass.oversizeBytes);
        } else if (hasCredit) {
            readFromDisk();
        } else {
            state = State.AWAITING_CREDIT;
            unwatch();
        }
    }

    private boolean reserveCredit() {
        hasCredit = hasCredit || sink.reserve(creditBytes, () -> loop.execute(this::stopAwaitingCredit));
        return hasCredit;
    }

    private void returnCredit() {
        if (hasCredit) {
            hasCredit = false;
            sink.unreserve(creditBytes);
        }
    }

    private void retryWithCredit(int bytes) {
        returnCredit();
        creditBytes = bytes;
        attempt();
    }

    private void readFromDisk() {
        state = State.AWAITING_DISK;
        Pass pass = new Pass(true);
        // A consumer at the end of its logs may only need a file opened, and must not queue behind those of old data.
        (readsOnlyRecentBatches() ? threads.fileOpens() : threads.coldReads()).execute(() -> {
            pass.run();
            loop.execute(() -> {
                state = State.READY;
                if (pass.oversizeBytes > 0) {
                    retryWithCredit(pass.oversizeBytes);
                } else {
                    conclude(pass);
                }
            });
        });
    }

    private boolean readsOnlyRecentBatches() {
        for (int i = 0; i < views.length; i++) {
            ReadView view = views[i];
            if (view == null || view.isCold(request.wants().get(i).offset())) {
                return false;
            }
        }
        return true;
    }

    private void conclude(Pass pass) {
        returnCredit();
        if (timeIsUp
                || pass.failed
                || (pass.foundGap && request.answersAtGap())
                || pass.availableBytes >= enoughBytes()) {
            answer(pass);
            return;
        }
        pass.discard();
        if (deadline == null) {
            deadline = loop.schedule(request.maxWaitMs(), this::onDeadline);
        }
        for (int i = 0; i < views.length; i++) {
            Found<T> found = (Found<T>) pass.outcomes.get(i);
            view(i).watch(wake, request.isolation(), visibleEnd(found.highWatermark(), found.lastStableOffset()));
        }
    }

    private int enoughBytes() {
        return Math.min(request.minBytes(), request.maxBytes());
    }

    private void unwatch() {
        if (deadline != null) {
            for (int i = 0; i < views.length; i++) {
                view(i).unwatch(wake, request.isolation());
            }
        }
    }

    private ReadView view(int index) {
        ReadView view = views[index];
        if (view == null) {
            view = request.wants().get(index).view().get();
            views[index] = view;
        }
        return view;
    }

    private long visibleEnd(long highWatermark, long lastStableOffset) {
        return request.isolation() == IsolationLevel.READ_COMMITTED ? lastStableOffset : highWatermark;
    }

    private void answer(Pass pass) {
        state = State.ANSWERED;
        unwatch();
        if (deadline != null) {
            deadline.cancel();
        }
        meters.fetchedBytes().increment((double) pass.takenBytes);
        if (pass.outOfRange) {
            answerOnceConfirmed(pass.outcomes);
        } else {
            done.accept(pass.outcomes);
        }
    }

    /** Puts each failure through {@link ReadView#refuse}, which may take a round trip to the partition's followers. */
    private void answerOnceConfirmed(List<Outcome<T>> outcomes) {
        FanIn.<Integer, Outcome<T>>all(
                IntStream.range(0, outcomes.size()).boxed().toList(),
                (index, confirmed) -> {
                    ReadView view = views[index];
                    if (view != null && outcomes.get(index) instanceof Failed<T> failed) {
                        view.refuse(
                                request.wants().get(index).offset(),
                                failed.failure(),
                                why -> confirmed.accept(new Failed<>(why)));
                    } else {
                        confirmed.accept(outcomes.get(index));
                    }
                },
                confirmed -> loop.execute(() -> done.accept(confirmed)));
    }

    /** One read of every partition. */
    private final class Pass {
        private final boolean mayBlock;
        private final boolean wantsBatches = !cutShort;
        /** Whether the only partition decides alone if the fetch goes on waiting. */
        private final boolean waitsForOne = views.length == 1 && !timeIsUp;

        private final List<Outcome<T>> outcomes = new ArrayList<>(views.length);
        private long takenBytes;
        /** A partition that has more than it gave counts as full, since waiting would get nothing more from it. */
        private long availableBytes;

        private boolean failed;
        private boolean foundGap;
        private boolean outOfRange;
        private boolean mustWait;
        /** The size of a first batch that the credit does not cover, or 0. Such a pass has taken nothing. */
        private int oversizeBytes;

        Pass(boolean mayBlock) {
            this.mayBlock = mayBlock;
        }

        /** Returns false if it must wait for send credit or the disk. A pass that may block has its credit already. */
        boolean run() {
            for (int i = 0; i < views.length && !mustWait; i++) {
                try {
                    outcomes.add(read(i));
                } catch (RuntimeException e) {
                    // An exception that escaped would leave the fetch unanswered, and the earlier batches unreleased.
                    ApiException failure = GuardedReply.asFailure(e);
                    failed = true;
                    outOfRange |= failure.code() == ErrorCode.OFFSET_OUT_OF_RANGE;
                    outcomes.add(new Failed<>(failure));
                }
            }
            return !mustWait;
        }

        void discard() {
            for (Outcome<T> outcome : outcomes) {
                if (outcome instanceof Found<T> found && found.batches() != null) {
                    sink.discard(found.batches());
                }
            }
        }

        private Found<T> read(int index) {
            Want want = request.wants().get(index);
            // The right is checked in every pass, since it may have been withdrawn during a wait.
            access.require(AccessOperation.READ, AccessResource.topic(want.topic()));
            ReadView view = view(index);
            // Read in this order, the last stable offset cannot be above the high watermark.
            long lastStableOffset = view.lastStableOffset();
            long highWatermark = view.highWatermark();
            long end = visibleEnd(highWatermark, lastStableOffset);
            try {
                view.checkInRange(want.offset(), want.lastEpoch());
            } finally {
                // This overrules the range check, because offsets read after the epoch's end may be a follower's.
                view.checkCurrent();
            }
            T batches = wantsBatches && want.offset() < end ? take(want, view, end) : null;
            return new Found<>(view.startOffset(), highWatermark, lastStableOffset, batches);
        }

        private @Nullable T take(Want want, ReadView view, long end) {
            int room = (int) Math.max(0, Math.min(want.maxBytes(), request.maxBytes() - takenBytes));
            // The first batch of an answer goes whatever its size, or a consumer could never get past it (KIP-74).
            boolean first = takenBytes == 0;
            if (room == 0 && !first) {
                return null;
            }
            boolean cold = view.isCold(want.offset());
            int limit = cold ? Math.min(room, sink.maxColdBytes()) : room;
            LogSlice slice = mayBlock || (reserveCredit() && !cold)
                    ? view.slice(want.offset(), end, limit, request.isolation(), mayBlock)
                    : null;
            if (slice == null) {
                mustWait = true;
                return null;
            }
            int size = slice.sizeInBytes();
            if (size == 0 || (size > room && !first)) {
                foundGap |= size == 0;
                availableBytes += Math.min(size, room);
                slice.close();
                return null;
            }
            boolean hasMore = slice.endOffset() < end;
            if (waitsForOne && !hasMore && size < enoughBytes()) {
                // Otherwise each append would have all the waiting batches copied again, only to be discarded.
                slice.close();
                return null;
            }
            if (size > creditBytes && sink instanceof FetchSink.Copy) {
                oversizeBytes = size;
                mustWait = true;
                slice.close();
                return null;
            }
            T batches = sink.accept(view, slice, cold);
            takenBytes += size;
            availableBytes += hasMore ? Math.max(size, room) : size;
            return batches;
        }
    }
}
