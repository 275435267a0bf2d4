package io.tideline.client.internal.consumer;

/** A hook for a poll's other work, such as rebalancing. It runs on the caller's thread, before any record is read. */
public interface PollHook {
    PollHook NONE = () -> Long.MAX_VALUE;

    /** Returns the nanoseconds until the hook is due again. {@link ConsumerAssignment#nudge} makes it run sooner. */
    long run() throws InterruptedException;
}
