package io.tideline.loop;

import java.util.concurrent.atomic.AtomicLong;

/** Bounds the bytes that a link has delivered and the broker is not yet done with, by not asking for more. */
public final class ReceiveWindow {
    private final BidiStream<?> link;
    private final long limitBytes;
    private final AtomicLong heldBytes = new AtomicLong();

    public ReceiveWindow(BidiStream<?> link, long limitBytes) {
        this.link = link;
        this.limitBytes = limitBytes;
    }

    /** Once for each message, on the link's loop, before any part of it can be released. */
    public void hold(long bytes) {
        if (heldBytes.addAndGet(bytes) < limitBytes) {
            // Not directly: a transport may deliver the next message from inside the request, ahead of this one.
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
