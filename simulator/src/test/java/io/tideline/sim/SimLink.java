package io.tideline.sim;

import io.tideline.loop.BidiStream;
import io.tideline.loop.Loop;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** One end of a simulated stream, with flow control: it is not ready while the other end has much unread. */
final class SimLink<O, I> implements BidiStream<O> {
    private static final int WINDOW_MESSAGES = 16;

    private final Loop loop;
    private final Consumer<Runnable> wire;
    private final UnaryOperator<O> copy;
    private final Queue<I> arrived = new ArrayDeque<>();
    private SimLink<I, O> other;
    private BidiStream.Listener<I> listener;
    private int requested;
    private int unread;
    private boolean closed;

    /** @param wire carries an action to the other end's process, in order */
    SimLink(Loop loop, Consumer<Runnable> wire, UnaryOperator<O> copy) {
        this.loop = loop;
        this.wire = wire;
        this.copy = copy;
    }

    void listen(BidiStream.Listener<I> newListener) {
        listener = newListener;
    }

    void joinTo(SimLink<I, O> peer) {
        other = peer;
        peer.other = this;
    }

    void onConnected() {
        loop.execute(() -> {
            if (!closed) {
                listener.onReady();
            }
        });
    }

    void onBroken(String reason) {
        loop.execute(() -> {
            if (!closed) {
                closed = true;
                listener.onClosed(reason);
            }
        });
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    public Loop loop() {
        return loop;
    }

    @Override
    public boolean isReady() {
        return !closed && other != null && unread < WINDOW_MESSAGES;
    }

    @Override
    public void send(O message) {
        if (!isReady()) {
            throw new AssertionError("sent on a link that is not ready");
        }
        unread++;
        O copied = copy.apply(message);
        wire.accept(() -> other.loop.execute(() -> {
            other.arrived.add(copied);
            other.deliver();
        }));
    }

    @Override
    public void requestMessage() {
        requested++;
        if (!arrived.isEmpty()) {
            loop.execute(this::deliver);
        }
    }

    @Override
    public void finish() {
        abort("the other end finished");
    }

    @Override
    public void abort(String reason) {
        if (!closed) {
            closed = true;
            breakOtherEnd(reason);
        }
    }

    void breakOtherEnd(String reason) {
        wire.accept(() -> {
            if (other != null) {
                other.onBroken(reason);
            }
        });
    }

    private void deliver() {
        while (!closed && requested > 0 && !arrived.isEmpty()) {
            requested--;
            if (other.unread-- == WINDOW_MESSAGES) {
                other.onConnected();
            }
            listener.onMessage(arrived.remove());
        }
    }
}
