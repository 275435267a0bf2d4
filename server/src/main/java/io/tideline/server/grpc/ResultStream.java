package io.tideline.server.grpc;

import io.tideline.loop.BidiStream;
import io.tideline.loop.Outbox;
import io.tideline.loop.ReceiveWindow;
import io.tideline.server.memory.ConnectionMemory;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/**
 * The bookkeeping of a stream on which each entry gets a result. An entry is held against the stream's receive window
 * until its result has left, so a client that does not read is soon not read from.
 */
final class ResultStream<R extends Outbox.Item, M> {
    private static final long RECEIVE_WINDOW_BYTES = 32 << 20;

    /** Entries are counted for the broker in lots of this many, so that most need not take its lock. */
    private static final int ENTRIES_PER_LOT = 32;

    private final BidiStream<M> link;
    private final ReceiveWindow window;
    private final Outbox<R> outbox;
    private final ConnectionMemory memory;
    private final AtomicLong entries = new AtomicLong();
    private volatile boolean inputEnded;

    ResultStream(BidiStream<M> link, ConnectionMemory memory, Function<List<R>, M> pack) {
        this.memory = memory;
        this.link = link;
        this.window = new ReceiveWindow(link, RECEIVE_WINDOW_BYTES);
        this.outbox = new Outbox<>(link, results -> link.send(pack.apply(results)));
    }

    Outbox<R> outbox() {
        return outbox;
    }

    /** Call it once for each message. */
    void hold(int entryCount, long recordBytes) {
        countEntries(entryCount);
        window.hold((long) entryCount * ConnectionMemory.ENTRY_BYTES + recordBytes);
    }

    /** Call it once for each entry, on any thread. */
    void release(long recordBytes) {
        countEntries(-1);
        window.release(ConnectionMemory.ENTRY_BYTES + recordBytes);
        finishIfDone();
    }

    void onEndOfInput() {
        inputEnded = true;
        finishIfDone();
    }

    private void countEntries(int change) {
        long now = entries.addAndGet(change);
        long lots = now / ENTRIES_PER_LOT - (now - change) / ENTRIES_PER_LOT;
        if (lots != 0) {
            memory.addEntries(lots * ENTRIES_PER_LOT);
        }
    }

    private void finishIfDone() {
        if (inputEnded && window.isEmpty()) {
            link.loop().execute(link::finish);
        }
    }
}
