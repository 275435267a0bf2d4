package io.tideline.log.cleaner;

import com.google.common.util.concurrent.RateLimiter;

/** Slows the thread that reports its I/O here. Thread-safe, so that several can share one budget. */
public interface Throttle {
    Throttle NONE = bytes -> {};

    static Throttle bytesPerSecond(long rate) {
        if (rate == Long.MAX_VALUE) {
            return NONE;
        }
        RateLimiter limiter = RateLimiter.create((double) rate);
        return limiter::acquire;
    }

    /** @param bytes more than 0 */
    void pass(int bytes);
}
