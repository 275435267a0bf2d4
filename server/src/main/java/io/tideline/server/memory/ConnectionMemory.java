package io.tideline.server.memory;

import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** One connection's account in {@link ClientMemory}. Any thread may call it, unless a method says otherwise. */
public final class ConnectionMemory implements WaitingBatches {
    /** What a produce or fetch entry is taken to cost on the heap until it is answered. */
    public static final int ENTRY_BYTES = 256;

    private static final int SMALL_BATCH_BYTES = 64 << 10;
    private static final int READS_PER_RETRY = 16;

    /**
     * The connection's callbacks. They run on any thread and under the broker-wide lock, so they only schedule work.
     */
    public interface Owner {
        /** The connection must close, which frees what it holds. */
        void evict(String reason);

        /** {@link #isPaused} has changed. */
        void onPauseChanged();
    }

    private enum State {
        COUNTED,
        /** The connection has closed, or is another broker's. */
        UNCOUNTED,
        EVICTED
    }

    private final ClientMemory memory;
    private final long serial;
    private volatile boolean paused;

    // Guarded by memory.
    private final BudgetShare.Holding requests;
    private final BudgetShare.Holding batches;
    private final BudgetShare.Holding responses;
    private final BudgetShare.Holding entries;
    private final Queue<Runnable> waitingReads = new ArrayDeque<>();
    private @Nullable Owner owner;
    private State state = State.COUNTED;
    private boolean hasRead;
    private boolean hasReturned;

    ConnectionMemory(ClientMemory memory, long serial) {
        this.serial = serial;
        this.memory = memory;
        this.requests = memory.requests.new Holding(this);
        this.batches = memory.batches.new Holding(this);
        this.responses = memory.responses.new Holding(this);
        this.entries = memory.entries.new Holding(this);
    }

    /** Must be called before anything is counted. */
    public void ownedBy(Owner connection) {
        synchronized (memory) {
            owner = connection;
        }
    }

    /** While true, the connection must take no more requests. The pause ends once its batches are appended. */
    public boolean isPaused() {
        return paused;
    }

    /** Whether the requests of all connections fill half of their share. Takes no lock. */
    public boolean areRequestsCrowded() {
        return memory.requests.isHalfFull();
    }

    /** Notes bytes that came from the socket. On the connection's loop. */
    public void onReceived(long bytes) {
        requests.onMoved(bytes);
    }

    /** Notes bytes that went to the socket. On the connection's loop. */
    public void onSent(long bytes) {
        responses.onMoved(bytes);
    }

    /** Sets what the connection holds for requests that are arriving, or waiting to start. */
    public void setRequestBytes(long bytes) {
        synchronized (memory) {
            if (state == State.COUNTED) {
                requests.add(bytes - requests.bytes());
                memory.enforce(memory.requests);
            }
        }
    }

    /** Counts a batch, or evicts the connection. The last quarter of the share is for connections that hold little. */
    @Override
    public boolean tryAddBatch(int bytes) {
        synchronized (memory) {
            BudgetShare share = memory.batches;
            boolean little = batches.bytes() + bytes <= SMALL_BATCH_BYTES;
            if (share.usedBytes() >= (little ? share.limitBytes() : share.limitBytes() / 4 * 3)) {
                evict(share, "this connection has sent more");
                return false;
            }
            batches.add(bytes);
            if (share.isHalfFull()) {
                setPaused(true);
            }
            return true;
        }
    }

    @Override
    public void removeBatch(int bytes) {
        synchronized (memory) {
            batches.add(-bytes);
            if (batches.bytes() == 0) {
                setPaused(false);
            }
        }
    }

    /** Counts a response that exists already. A negative change is for bytes that are about to be counted in another form. */
    public void addResponseBytes(long change) {
        synchronized (memory) {
            if (state == State.COUNTED) {
                changeResponses(change);
                memory.enforce(memory.responses);
            }
        }
    }

    /** Frees the memory of a response that was sent or dropped, and retries reads that wait for it. */
    public void releaseResponseBytes(long bytes) {
        synchronized (memory) {
            addResponseBytes(-bytes);
            memory.reads.retryReturned(READS_PER_RETRY);
        }
    }

    /**
     * Counts a response before its records are read.
     *
     * @param onRoom if there is no room now, runs under the broker-wide lock once there may be, or never if the
     *     connection closes first
     */
    public boolean tryReserveRead(int bytes, Runnable onRoom) {
        synchronized (memory) {
            if (state != State.COUNTED) {
                return state == State.UNCOUNTED;
            }
            if (memory.reads.admits(this)) {
                hasRead = true;
                changeResponses(bytes);
                if (!waitingReads.isEmpty()) {
                    // The connection's other reads go to the back of the queue.
                    memory.reads.dequeue(this);
                    memory.reads.enqueue(this);
                }
                return true;
            }
            if (waitingReads.isEmpty()) {
                memory.reads.enqueue(this);
            }
            waitingReads.add(onRoom);
            // A read stays queued even if its fetch is replaced, so it counts as an entry of its own.
            addEntries(1);
            return false;
        }
    }

    /** A consumer that asks again after it was served has shown that it reads. */
    public void onFetchRequest() {
        synchronized (memory) {
            if (hasRead && !hasReturned) {
                hasReturned = true;
                memory.reads.addUnproven(-responses.bytes());
                if (!waitingReads.isEmpty()) {
                    memory.reads.enqueue(this);
                }
            }
        }
    }

    public void addEntries(long change) {
        synchronized (memory) {
            if (state == State.COUNTED) {
                entries.add(change * ENTRY_BYTES);
                memory.enforceEntries();
            }
        }
    }

    /** Releases what the connection holds, and stops counting. Its waiting batches outlive it, so they stay counted. */
    public void stopCounting() {
        synchronized (memory) {
            if (state == State.COUNTED) {
                writeOff(State.UNCOUNTED);
            }
        }
    }

    void evict(BudgetShare share, String why) {
        if (state != State.EVICTED) {
            writeOff(State.EVICTED);
            Objects.requireNonNull(owner).evict(share.describe() + ", and " + why);
        }
    }

    /** A number that is higher for a newer connection. */
    long serial() {
        return serial;
    }

    boolean hasReturned() {
        return hasReturned;
    }

    long responseBytes() {
        return responses.bytes();
    }

    /** Returns whether any reads still wait. */
    boolean retryReads(int count) {
        for (int i = 0; i < count && !waitingReads.isEmpty(); i++) {
            entries.add(-ENTRY_BYTES);
            waitingReads.remove().run();
        }
        return !waitingReads.isEmpty();
    }

    private void writeOff(State next) {
        state = next;
        requests.add(-requests.bytes());
        entries.add(-entries.bytes());
        changeResponses(-responses.bytes());
        if (!waitingReads.isEmpty()) {
            waitingReads.clear();
            memory.reads.dequeue(this);
        }
    }

    private void changeResponses(long change) {
        responses.add(change);
        if (!hasReturned) {
            memory.reads.addUnproven(change);
        }
    }

    private void setPaused(boolean now) {
        if (paused != now) {
            paused = now;
            Objects.requireNonNull(owner).onPauseChanged();
        }
    }
}
