package io.tideline.replication.leader;

import io.tideline.log.Log;
import io.tideline.loop.Loop;
import io.tideline.model.ApiException;
import java.util.function.LongConsumer;

/**
 * The leader's demand that every in-sync replica fsync the log up to an offset, whatever the topic's settings say. This
 * is how a coordinator's log gives the guarantee of {@code flush.messages=1} to the records that need it, and spares
 * the rest.
 */
final class InSyncFlush {
    private final LongConsumer flushTo;
    private final Log log;
    private final IsrTracker isr;
    private final Runnable announce;
    private final OffsetWaiters untilFlushed;

    /** @param announce tells the followers how far they are to flush */
    InSyncFlush(Loop loop, Log log, IsrTracker isr, LongConsumer flushTo, Runnable announce) {
        this.flushTo = flushTo;
        this.log = log;
        this.isr = isr;
        this.announce = announce;
        this.untilFlushed = new OffsetWaiters(loop, 0);
    }

    /** Requires an fsync of all that has been appended so far. */
    void require() {
        if (log.endOffset() > isr.requiredFlushOffset()) {
            isr.requireFlushTo(log.endOffset());
            flushTo.accept(log.endOffset());
            announce.run();
        }
    }

    boolean isPending() {
        return isr.flushedEnd() < isr.requiredFlushOffset();
    }

    /** Waits for what has been required so far. */
    void await(long timeoutMs, OffsetWaiters.Waiter waiter) {
        untilFlushed.await(isr.requiredFlushOffset(), timeoutMs, waiter);
    }

    void onProgress() {
        if (isPending()) {
            isr.advanceFlushedEnd(log.flushedOffset());
            untilFlushed.advanceTo(isr.flushedEnd());
        }
    }

    void failAll(ApiException failure) {
        untilFlushed.failAll(failure);
    }
}
