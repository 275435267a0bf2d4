package io.tideline.replication.manager;

import io.tideline.loop.Loop;
import java.util.function.Consumer;

/**
 * One replica's view of a shared event loop. A task that throws stops that replica, and leaves the loop's other work
 * alone.
 */
final class GuardedLoop implements Loop {
    private final Loop loop;
    private final Consumer<RuntimeException> onFault;

    GuardedLoop(Loop loop, Consumer<RuntimeException> onFault) {
        this.loop = loop;
        this.onFault = onFault;
    }

    @Override
    public void execute(Runnable task) {
        loop.execute(() -> run(task));
    }

    @Override
    public boolean inLoop() {
        return loop.inLoop();
    }

    @Override
    public Timer schedule(long delayMs, Runnable task) {
        return loop.schedule(delayMs, () -> run(task));
    }

    private void run(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException e) {
            onFault.accept(e);
        }
    }
}
