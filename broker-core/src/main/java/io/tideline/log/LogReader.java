package io.tideline.log;

import io.tideline.log.format.CorruptLogException;
import io.tideline.log.segment.FileRange;
import io.tideline.log.segment.LogSegment;
import io.tideline.log.segment.SegmentReader;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/** Finds batches by offset, for any thread. */
final class LogReader {
    interface Lookup<T> {
        T run() throws IOException;
    }

    private final LogState log;

    LogReader(LogState log) {
        this.log = log;
    }

    LogSlice read(long offset, long maxOffsetExclusive, int maxBytes, boolean committed) throws IOException {
        return locked(() -> Objects.requireNonNull(slice(offset, maxOffsetExclusive, maxBytes, committed, true)));
    }

    /** Null if the read needs a lock that is taken, an index, or a file that is not open. */
    @Nullable
    LogSlice tryRead(long offset, long maxOffsetExclusive, int maxBytes, boolean committed) throws IOException {
        Lock lock = log.segments.tryLockForRead();
        if (lock == null) {
            return null;
        }
        try {
            log.health.checkOpen();
            return slice(offset, maxOffsetExclusive, maxBytes, committed, false);
        } catch (CorruptLogException e) {
            throw refusalFor(e);
        } finally {
            lock.unlock();
        }
    }

    /** Under one lock, or compaction could drop the word of an abort whose records the slice still has. */
    private @Nullable LogSlice slice(
            long offset, long maxOffsetExclusive, int maxBytes, boolean committed, boolean mayBlock)
            throws IOException {
        long limit = committed ? Math.min(maxOffsetExclusive, log.lastStableOffset()) : maxOffsetExclusive;
        LogSlice slice = batches(offset, limit, maxBytes, mayBlock);
        if (committed && slice != null && slice.sizeInBytes() > 0) {
            try {
                slice.setAborted(log.aborts.overlapping(offset, slice.endOffset()));
            } catch (IOException | RuntimeException e) {
                slice.close();
                throw e;
            }
        }
        return slice;
    }

    private @Nullable LogSlice batches(long offset, long maxOffsetExclusive, int maxBytes, boolean mayBlock)
            throws IOException {
        long start = log.offsets.start;
        long end = log.offsets.end;
        if (offset < start || offset > end) {
            throw new ApiException(
                    ErrorCode.OFFSET_OUT_OF_RANGE,
                    "Offset %d is not in %s, which starts at %d and ends at %d."
                            .formatted(offset, log.name, start, end));
        }
        long bound = Math.min(maxOffsetExclusive, end);
        if (mayBlock && offset < bound) {
            // Only a read that starts in the backlog writes it, so a full disk never refuses records that are in a
            // file.
            if (offset >= log.backlog.firstOffset()) {
                log.backlog.drain();
            }
            bound = Math.min(bound, log.backlog.firstOffset());
        }
        return offset < bound ? find(offset, bound, maxBytes, mayBlock) : LogSlice.empty(log, offset);
    }

    /** Runs a lookup while no segment can be cut or taken away. */
    <T> T locked(Lookup<T> lookup) throws IOException {
        Lock lock = log.segments.lockForRead();
        try {
            log.health.checkOpen();
            return lookup.run();
        } catch (CorruptLogException e) {
            throw refusalFor(e);
        } catch (IOException e) {
            // A read of records in the backlog writes them first, which a full disk may stop.
            if (TooManyOpenFiles.caused(e) || e instanceof DiskFullException) {
                throw log.health.refusal(e);
            }
            log.health.fail(e);
            throw e;
        } finally {
            lock.unlock();
        }
    }

    private ApiException refusalFor(CorruptLogException found) {
        log.health.report(found.corruption());
        return log.health.refusal(found.corruption());
    }

    private @Nullable LogSlice find(long offset, long bound, int maxBytes, boolean mayBlock) throws IOException {
        LogSegment active = log.segments.active();
        FileRange recent = log.recent.locate(offset, bound, maxBytes);
        // After a roll in between, the positions could be the next segment's.
        if (recent != null && active == log.segments.active()) {
            SegmentReader pinned = mayBlock ? active.readWritten() : active.readIfOpen();
            return pinned == null ? null : LogSlice.trusted(log, pinned, recent);
        }
        if (!mayBlock) {
            return null;
        }
        for (LogSegment segment : log.segments.from(offset)) {
            if (offset < segment.endOffset() && segment.baseOffset() < Math.min(bound, segment.endOffset())) {
                LogSlice slice = findIn(segment, offset, bound, maxBytes);
                return slice == null ? LogSlice.empty(log, offset) : slice;
            }
        }
        return LogSlice.empty(log, offset);
    }

    private @Nullable LogSlice findIn(LogSegment segment, long offset, long bound, int maxBytes) throws IOException {
        SegmentReader pinned = segment.readWritten();
        LogSlice slice = null;
        try {
            slice = pinned.locate(offset, bound, maxBytes)
                    .map(span -> LogSlice.checked(log, pinned, span))
                    .orElse(null);
            return slice;
        } finally {
            if (slice == null) {
                pinned.close();
            }
        }
    }
}
