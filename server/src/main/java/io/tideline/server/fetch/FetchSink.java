package io.tideline.server.fetch;

import io.tideline.log.read.LogSlice;
import io.tideline.loop.SendCredit;
import io.tideline.replication.CopiedBatches;
import io.tideline.replication.ReadView;

/**
 * The form in which a {@link FetchOperation} hands over the batches that it finds.
 *
 * @param <T> one partition's batches in that form
 */
sealed interface FetchSink<T> {
    /** Takes over the slice, even if it throws. It may block only if the slice was taken on a thread that may. */
    T accept(ReadView view, LogSlice slice, boolean cold);

    void discard(T batches);

    /** The most to read at once from a partition whose batches are not in the page cache. */
    int maxColdBytes();

    /** As {@link SendCredit#reserve}. */
    boolean reserve(int bytes, Runnable onRoom);

    void unreserve(int bytes);

    /** The sink that copies batches into memory, for which it needs send credit. */
    record Copy(SendCredit credit) implements FetchSink<CopiedBatches> {
        @Override
        public CopiedBatches accept(ReadView view, LogSlice slice, boolean cold) {
            try (slice) {
                return view.copy(slice);
            }
        }

        @Override
        public void discard(CopiedBatches batches) {
            batches.bytes().release();
        }

        @Override
        public int maxColdBytes() {
            return Integer.MAX_VALUE;
        }

        @Override
        public boolean reserve(int bytes, Runnable onRoom) {
            return credit.reserve(bytes, onRoom);
        }

        @Override
        public void unreserve(int bytes) {
            credit.unreserve(bytes);
        }
    }

    /** The sink that leaves batches in their files, for a zero-copy send. It holds no memory, so needs no credit. */
    record FileRegion() implements FetchSink<LogSlice> {
        /** Cold batches are read once here, which verifies their checksums and brings them into the page cache. */
        @Override
        public LogSlice accept(ReadView view, LogSlice slice, boolean cold) {
            if (cold) {
                try {
                    view.copy(slice).bytes().release();
                } catch (RuntimeException unreadable) {
                    slice.close();
                    throw unreadable;
                }
            }
            return slice;
        }

        @Override
        public void discard(LogSlice slice) {
            slice.close();
        }

        /** This bounds the memory that cold batches pass through. */
        @Override
        public int maxColdBytes() {
            return 4 << 20;
        }

        @Override
        public boolean reserve(int bytes, Runnable onRoom) {
            return true;
        }

        @Override
        public void unreserve(int bytes) {}
    }
}
