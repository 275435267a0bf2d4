package io.tideline.client.internal.producer;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/** The producer's pool of {@code buffer.memory}, which reuses the arrays of full-size batches. Thread-safe. */
final class BufferPool {
    private final long capacity;
    private final int batchBytes;
    private final ReentrantLock lock = new ReentrantLock();
    private final Deque<byte[]> spare = new ArrayDeque<>();

    /** The blocked threads, in FIFO order, so that small records cannot starve a large one. */
    private final Deque<Condition> waiters = new ArrayDeque<>();

    private long used;
    private volatile boolean exhausted;

    BufferPool(long capacity, int batchBytes) {
        this.capacity = capacity;
        this.batchBytes = batchBytes;
    }

    /**
     * Waits for room, and returns false if none came in time.
     *
     * @param beforeWaiting runs once {@link #isExhausted} is true
     */
    boolean reserve(int bytes, long timeoutMs, Runnable beforeWaiting) throws InterruptedException {
        lock.lock();
        try {
            if ((!waiters.isEmpty() || used + bytes > capacity) && !awaitMemory(bytes, timeoutMs, beforeWaiting)) {
                return false;
            }
            used += bytes;
            return true;
        } finally {
            lock.unlock();
        }
    }

    private boolean awaitMemory(int bytes, long timeoutMs, Runnable beforeWaiting) throws InterruptedException {
        Condition waiter = lock.newCondition();
        waiters.add(waiter);
        exhausted = true;
        try {
            beforeWaiting.run();
            long nanosLeft = TimeUnit.MILLISECONDS.toNanos(timeoutMs);
            while (!waiter.equals(waiters.peek()) || used + bytes > capacity) {
                if (nanosLeft <= 0) {
                    return false;
                }
                nanosLeft = waiter.awaitNanos(nanosLeft);
            }
            return true;
        } finally {
            waiters.remove(waiter);
            exhausted = !waiters.isEmpty();
            wakeWaiter();
        }
    }

    /** Reserves for the event loop, which frees memory and so must not wait. It may use up to twice the capacity. */
    boolean reserveNow(int bytes) {
        lock.lock();
        try {
            if (used + bytes - capacity > capacity) {
                return false;
            }
            used += bytes;
            return true;
        } finally {
            lock.unlock();
        }
    }

    /** Adds to the bytes in use, or subtracts from them, ignoring the limit. */
    void adjust(long bytes) {
        lock.lock();
        try {
            used += bytes;
        } finally {
            lock.unlock();
        }
    }

    /** An array for bytes that have been reserved. */
    byte[] take(int bytes) {
        byte[] reused;
        lock.lock();
        try {
            reused = bytes == batchBytes ? spare.poll() : null;
            while (!spare.isEmpty() && used + (long) spare.size() * batchBytes > capacity) {
                spare.pop();
            }
        } finally {
            lock.unlock();
        }
        return reused == null ? new byte[bytes] : reused;
    }

    /** Frees the array's bytes. Follow one or many of these with {@link #wakeWaiter}. */
    void give(byte[] array) {
        lock.lock();
        try {
            used -= array.length;
            if (array.length == batchBytes) {
                spare.push(array);
            }
        } finally {
            lock.unlock();
        }
    }

    void wakeWaiter() {
        if (!exhausted) {
            return;
        }
        lock.lock();
        try {
            if (!waiters.isEmpty()) {
                waiters.element().signal();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Whether a thread is waiting for memory. */
    boolean isExhausted() {
        return exhausted;
    }

    long usedBytes() {
        lock.lock();
        try {
            return used;
        } finally {
            lock.unlock();
        }
    }
}
