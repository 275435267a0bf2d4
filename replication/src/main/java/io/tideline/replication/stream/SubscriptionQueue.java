package io.tideline.replication.stream;

import io.netty.buffer.ByteBuf;
import io.tideline.internal.LeaderEvent;
import io.tideline.loop.ReceiveWindow;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The events of one subscription that wait for its loop. The stream can take them back from a loop that is stuck. Thread-safe. */
final class SubscriptionQueue {
    private record Received(LeaderEvent event, ByteBuf records, ReceiveWindow window) {}

    // Guarded by this. The leader's window bounds it.
    private final Queue<Received> waiting = new ArrayDeque<>(1);
    private final BiConsumer<LeaderEvent, ByteBuf> receiver;

    /** Delivers one event, on the thread that runs it. It is to be run once for each {@link #add}. */
    final Runnable deliverNext = this::deliverNext;

    SubscriptionQueue(BiConsumer<LeaderEvent, ByteBuf> receiver) {
        this.receiver = receiver;
    }

    /** The queue releases the records, and their bytes from the receive window. */
    synchronized void add(LeaderEvent event, ByteBuf records, ReceiveWindow window) {
        waiting.add(new Received(event, records, window));
    }

    /** Returns whether there was anything to discard. */
    boolean discard() {
        boolean any = false;
        for (Received next = poll(); next != null; next = poll()) {
            next.window().release(next.records().readableBytes());
            next.records().release();
            any = true;
        }
        return any;
    }

    private void deliverNext() {
        Received next = poll();
        if (next != null) {
            int size = next.records().readableBytes();
            try {
                receiver.accept(next.event(), next.records());
            } finally {
                next.records().release();
                next.window().release(size);
            }
        }
    }

    private synchronized @Nullable Received poll() {
        return waiting.poll();
    }
}
