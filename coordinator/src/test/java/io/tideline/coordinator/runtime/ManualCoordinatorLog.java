package io.tideline.coordinator.runtime;

import io.tideline.loop.ManualLoop;
import io.tideline.loop.Reply;
import java.util.OptionalLong;

/** A log on which everything commits at once, and time passes only when told. A subclass keeps the records. */
public abstract class ManualCoordinatorLog extends ManualLoop implements CoordinatorLog {
    private int epoch;

    protected ManualCoordinatorLog(long startMs) {
        super(startMs);
    }

    /** The last machine's tasks end with it. */
    protected final void beginEpoch() {
        dropTasks();
        epoch++;
    }

    @Override
    public final void requireFlush() {}

    @Override
    public final <T> void afterCommit(T result, Reply<T> reply) {
        reply.ok(result);
    }

    @Override
    public final <T> void afterLeadershipCheck(T result, Reply<T> reply) {
        reply.ok(result);
    }

    @Override
    public final boolean predatesUncleanElection(long offset) {
        return false;
    }

    @Override
    public final int epoch() {
        return epoch;
    }

    @Override
    public final OptionalLong reachedMs() {
        return OptionalLong.of(nowMs());
    }
}
