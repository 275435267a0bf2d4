package io.tideline.loop;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;

/**
 * A queue that takes items from any thread and sends them on a stream, in order. What is ready in one iteration of the
 * stream's loop leaves as one message, because gRPC's cost is per message.
 *
 * <p>It never refuses an item. Whoever is about to read records for it must {@link #reserve} room first.
 */
public final class Outbox<I extends Outbox.Item> implements SendCredit {
    private static final int MESSAGE_BYTES = 1 << 20;
    private static final int SEND_CREDIT_BYTES = 4 << 20;
    /** A few large reads use up the credit, so any further readers that were woken would only queue again. */
    static final int WAKES_PER_TURN = 64;

    public interface Item {
        /** The size that is assumed for an item without records. It allows for an error with a long topic name. */
        int SMALL_BYTES = 512;

        default int bytes() {
            return SMALL_BYTES;
        }

        /** The outbox is done with the item, whether it was sent or not. */
        default void release() {}
    }

    private final BidiStream<?> link;
    private final Consumer<List<I>> sender;
    private final CoalescedTask flush;

    // Guarded by this.
    private final Queue<I> items = new ArrayDeque<>();
    private final Queue<Runnable> waitingForRoom = new ArrayDeque<>();
    private long bytes;
    private boolean closed;

    /** @param sender packs items into one message and sends it on {@code link} */
    public Outbox(BidiStream<?> link, Consumer<List<I>> sender) {
        this.link = link;
        this.sender = sender;
        this.flush = new CoalescedTask(link.loop(), this::flush);
    }

    public void add(I item) {
        if (offer(item)) {
            flush.request();
        } else {
            item.release();
        }
    }

    @Override
    public synchronized boolean reserve(int wanted, Runnable onRoom) {
        if (closed) {
            return false;
        }
        if (bytes >= SEND_CREDIT_BYTES) {
            waitingForRoom.add(onRoom);
            return false;
        }
        bytes += wanted;
        return true;
    }

    @Override
    public void unreserve(int reserved) {
        synchronized (this) {
            bytes -= reserved;
            if (waitingForRoom.isEmpty()) {
                return;
            }
        }
        flush.request();
    }

    /** Sends for as long as the stream is ready. Call it on the stream's loop. */
    public void flush() {
        while (link.isReady()) {
            List<I> message = takeMessage();
            if (message.isEmpty()) {
                break;
            }
            try {
                sender.accept(message);
            } finally {
                message.forEach(Item::release);
            }
        }
        List<Runnable> woken = takeWaiting();
        woken.forEach(Runnable::run);
        if (woken.size() == WAKES_PER_TURN) {
            // The woken readers may leave credit unused, and then nothing else would wake the rest.
            flush.request();
        }
    }

    /** Releases what was not sent, and whatever is added from now on. */
    public void close() {
        List<I> unsent;
        synchronized (this) {
            closed = true;
            unsent = List.copyOf(items);
            items.clear();
            waitingForRoom.clear();
        }
        unsent.forEach(Item::release);
    }

    private synchronized boolean offer(I item) {
        if (!closed) {
            items.add(item);
            bytes += item.bytes();
        }
        return !closed;
    }

    private synchronized List<I> takeMessage() {
        List<I> message = new ArrayList<>();
        long messageBytes = 0;
        while (!items.isEmpty()
                && (message.isEmpty() || messageBytes + items.element().bytes() <= MESSAGE_BYTES)) {
            I item = items.remove();
            messageBytes += item.bytes();
            message.add(item);
        }
        bytes -= messageBytes;
        return message;
    }

    private synchronized List<Runnable> takeWaiting() {
        if (bytes >= SEND_CREDIT_BYTES || waitingForRoom.isEmpty()) {
            return List.of();
        }
        List<Runnable> waiting = new ArrayList<>();
        while (waiting.size() < WAKES_PER_TURN && !waitingForRoom.isEmpty()) {
            waiting.add(waitingForRoom.remove());
        }
        return waiting;
    }
}
