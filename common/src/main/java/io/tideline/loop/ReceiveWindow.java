package io.tideline.loop;

import java.util.concurrent.atomic.AtomicLong;

/** Flow control for a stream. It stops requesting messages while the broker holds too many of the stream's bytes. */
public final class ReceiveWindow {
    private final BidiStream<?> link;
    private final long limitBytes;
    private final AtomicLong heldBytes = new AtomicLong();

    public ReceiveWindow(BidiStream<?> link, long limitBytes) {
        this.link = link;
        this.limitBytes = limitBytes;
    }

    /** Call it once for each message, on the stream's loop, before any part of the message can be released. */
    public void hold(long bytes) {
        if (heldBytes.addAndGet(bytes) < limitBytes) {
            // A direct call could deliver the next message from inside the request, ahead of this one.
            link.loop().execute(link::requestMessage);
        }
    }

    /** Any thread. */
    public void release(long bytes) {
        long held = heldBytes.addAndGet(-bytes);
        if (held < limitBytes && held + bytes >= limitBytes) {
            link.loop().execute(link::requestMessage);
        }
    }

    public boolean isPaused() {
        return heldBytes.get() >= limitBytes;
    }

    public long heldBytes() {
        return heldBytes.get();
    }

    public boolean isEmpty() {
        return heldBytes.get() == 0;
    }
}
