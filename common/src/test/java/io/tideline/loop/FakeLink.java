package io.tideline.loop;

import java.util.ArrayList;
import java.util.List;

/** A link that keeps what is sent on it, on a loop that runs only when told to. */
public final class FakeLink<M> implements BidiStream<M> {
    public final List<M> sent = new ArrayList<>();
    public boolean ready = true;
    public int requests;
    public long receivedBytes;

    private final ManualLoop loop = new ManualLoop();

    public void runTasks() {
        loop.runFor(0);
    }

    @Override
    public ManualLoop loop() {
        return loop;
    }

    @Override
    public boolean isReady() {
        return ready;
    }

    @Override
    public void send(M message) {
        sent.add(message);
    }

    @Override
    public void requestMessage() {
        requests++;
    }

    @Override
    public long receivedBytes() {
        return receivedBytes;
    }

    @Override
    public void finish() {
        ready = false;
    }

    @Override
    public void abort(String reason) {
        ready = false;
    }
}
