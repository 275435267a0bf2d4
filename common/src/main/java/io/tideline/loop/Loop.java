package io.tideline.loop;

import java.util.concurrent.Executor;

/** Runs tasks one at a time, in the order given. What a loop owns needs no lock. Any thread may hand it a task. */
public interface Loop extends Executor {
    Timer schedule(long delayMs, Runnable task);

    /** Whether the caller is a task of this loop. Code that belongs to a loop asserts this where it is entered. */
    boolean inLoop();

    interface Timer {
        /** Called on the timer's own loop, this guarantees that the task does not run afterwards. */
        void cancel();
    }
}
