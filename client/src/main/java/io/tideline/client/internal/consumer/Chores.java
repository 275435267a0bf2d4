package io.tideline.client.internal.consumer;

/** What a poll does besides reading. It runs on the caller's thread, and only while the poll has no record in hand. */
public interface Chores {
    Chores NONE = () -> Long.MAX_VALUE;

    /** Returns the nanoseconds until it is due again. {@link Assignment#nudge} brings that forward. */
    long run() throws InterruptedException;
}
