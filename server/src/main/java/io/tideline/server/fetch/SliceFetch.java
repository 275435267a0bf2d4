package io.tideline.server.fetch;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.log.LogSlice;
import io.tideline.loop.CoalescedTask;
import io.tideline.loop.Loop;
import io.tideline.model.ApiException;
import io.tideline.replication.IsolationLevel;
import io.tideline.replication.LeaderReader;
import io.tideline.replication.ZeroCopyReader;
import io.tideline.server.access.CallerRights;
import io.tideline.server.routing.FanIn;
import io.tideline.server.routing.GuardedReply;
import io.tideline.server.routing.TrafficMeters;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A consumer's read of many partitions at once, which leaves the batches in their files. It runs on the consumer's loop,
 * and leaves it only for data that is not at hand.
 */
public final class SliceFetch {
    /** Cold batches pass through memory to be checked, and this bounds that memory. */
    private static final int MAX_COLD_BYTES = 4 << 20;

    public record Want(String topic, LeaderReader reader, long offset, int maxBytes) {}

    /** @param wants the earlier ones get the room in {@code maxBytes} first */
    public record Request(List<Want> wants, IsolationLevel isolation, int minBytes, int maxBytes, long maxWaitMs) {}

    public sealed interface Outcome {}

    /** @param slice never empty. The receiver closes it. */
    public record Found(
            long startOffset,
            long highWatermark,
            long lastStableOffset,
            @Nullable LogSlice slice) implements Outcome {}

    public record Failed(ApiException failure) implements Outcome {}

    private final Request request;
    private final CallerRights access;
    private final Loop loop;
    private final Executor coldReads;
    private final TrafficMeters meters;
    private final Consumer<List<Outcome>> done;
    private final CoalescedTask wake;
    private Loop.@Nullable Timer deadline;
    private boolean timeIsUp;
    private boolean readingColdData;
    private boolean answered;

    public SliceFetch(
            Request request,
            CallerRights access,
            Loop loop,
            Executor coldReads,
            TrafficMeters meters,
            Consumer<List<Outcome>> done) {
        this.access = access;
        this.request = request;
        this.loop = loop;
        this.coldReads = coldReads;
        this.meters = meters;
        this.done = done;
        this.wake = new CoalescedTask(loop, this::attempt);
        this.timeIsUp = request.maxWaitMs() <= 0 || request.wants().isEmpty();
    }

    /** The outcomes come once, in the order of the wants, and perhaps before this returns. */
    public void start() {
        attempt();
    }

    /** Makes it answer with whatever there is. */
    public void cutShort() {
        timeIsUp = true;
        attempt();
    }

    private void attempt() {
        if (answered || readingColdData) {
            return;
        }
        Pass warm = new Pass(false);
        if (warm.run()) {
            conclude(warm);
            return;
        }
        warm.discard();
        readingColdData = true;
        coldReads.execute(() -> {
            Pass cold = new Pass(true);
            cold.run();
            loop.execute(() -> {
                readingColdData = false;
                conclude(cold);
            });
        });
    }

    private void conclude(Pass pass) {
        if (timeIsUp || pass.failed || pass.availableBytes >= Math.min(request.minBytes(), request.maxBytes())) {
            answer(pass);
            return;
        }
        pass.discard();
        if (deadline == null) {
            deadline = loop.schedule(request.maxWaitMs(), this::cutShort);
        }
        for (int i = 0; i < pass.outcomes.size(); i++) {
            Found found = (Found) pass.outcomes.get(i);
            request.wants()
                    .get(i)
                    .reader()
                    .slices()
                    .watch(wake, request.isolation(), visibleEnd(found.highWatermark(), found.lastStableOffset()));
        }
    }

    private long visibleEnd(long highWatermark, long lastStableOffset) {
        return request.isolation() == IsolationLevel.READ_COMMITTED ? lastStableOffset : highWatermark;
    }

    private void answer(Pass pass) {
        answered = true;
        if (deadline != null) {
            deadline.cancel();
            request.wants().forEach(want -> want.reader().slices().unwatch(wake));
        }
        meters.fetchedBytes().increment((double) pass.takenBytes);
        if (pass.outOfRange) {
            answerOnceConfirmed(pass.outcomes);
        } else {
            done.accept(pass.outcomes);
        }
    }

    /** Puts each failure through {@link LeaderReader#refuse}, which may take a round trip to the partition's followers. */
    private void answerOnceConfirmed(List<Outcome> outcomes) {
        FanIn.<Integer, Outcome>all(
                IntStream.range(0, outcomes.size()).boxed().toList(),
                (index, confirmed) -> {
                    Want want = request.wants().get(index);
                    if (outcomes.get(index) instanceof Failed failed) {
                        want.reader().refuse(want.offset(), failed.failure(), why -> confirmed.accept(new Failed(why)));
                    } else {
                        confirmed.accept(outcomes.get(index));
                    }
                },
                confirmed -> loop.execute(() -> done.accept(confirmed)));
    }

    /** One look at every partition. */
    private final class Pass {
        private final boolean mayBlock;
        private final List<Outcome> outcomes = new ArrayList<>(request.wants().size());
        private long takenBytes;
        /** A partition that has more than it gave counts as full: waiting would get nothing more from it. */
        private long availableBytes;

        private boolean failed;
        private boolean outOfRange;
        private boolean wouldBlock;

        Pass(boolean mayBlock) {
            this.mayBlock = mayBlock;
        }

        /** @return false if it needs the disk, and may not block */
        boolean run() {
            for (Want want : request.wants()) {
                try {
                    Found found = look(want);
                    if (found == null) {
                        return false;
                    }
                    outcomes.add(found);
                } catch (RuntimeException e) {
                    // Whatever escaped would leave the fetch unanswered, and the earlier slices pinned.
                    ApiException failure = GuardedReply.asFailure(e);
                    failed = true;
                    outOfRange |= failure.code() == ErrorCode.OFFSET_OUT_OF_RANGE;
                    outcomes.add(new Failed(failure));
                }
            }
            return true;
        }

        void discard() {
            for (Outcome outcome : outcomes) {
                if (outcome instanceof Found found && found.slice() != null) {
                    found.slice().close();
                }
            }
        }

        private @Nullable Found look(Want want) {
            // At every look, since the right may have been withdrawn during the wait.
            access.require(AccessOperation.READ, AccessResource.topic(want.topic()));
            LeaderReader reader = want.reader();
            // In this order, the one cannot be above the other.
            long lastStableOffset = reader.lastStableOffset();
            long highWatermark = reader.highWatermark();
            long end = visibleEnd(highWatermark, lastStableOffset);
            try {
                reader.checkInRange(want.offset());
            } finally {
                // Last, and overruling the range: offsets read after the epoch's end may be a follower's.
                reader.slices().checkLeading();
            }
            LogSlice slice = null;
            if (want.offset() < end) {
                boolean cold = reader.slices().isCold(want.offset());
                if (cold && !mayBlock) {
                    return null;
                }
                slice = take(want, end, cold);
                if (wouldBlock) {
                    return null;
                }
            }
            return new Found(reader.startOffset(), highWatermark, lastStableOffset, slice);
        }

        private @Nullable LogSlice take(Want want, long end, boolean cold) {
            int room = (int) Math.max(0, Math.min(want.maxBytes(), request.maxBytes() - takenBytes));
            // The first batch of an answer goes whatever its size, or a consumer could never get past it.
            boolean first = takenBytes == 0;
            if (room == 0 && !first) {
                return null;
            }
            ZeroCopyReader slices = want.reader().slices();
            LogSlice slice = mayBlock
                    ? slices.take(want.offset(), end, cold ? Math.min(room, MAX_COLD_BYTES) : room, request.isolation())
                    : slices.tryTake(want.offset(), end, room, request.isolation());
            if (slice == null) {
                wouldBlock = true;
                return null;
            }
            int size = slice.sizeInBytes();
            if (size == 0 || (size > room && !first)) {
                availableBytes += Math.min(size, room);
                slice.close();
                return null;
            }
            if (cold) {
                try {
                    slices.warm(slice);
                } catch (RuntimeException unreadable) {
                    slice.close();
                    throw unreadable;
                }
            }
            takenBytes += size;
            availableBytes += slice.endOffset() < end ? Math.max(size, room) : size;
            return slice;
        }
    }
}
