package io.tideline.log.cleaner;

import com.google.common.util.concurrent.RateLimiter;

/** A rate limit that slows the thread that reports its I/O to it. Thread-safe, so several threads can share one. */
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
