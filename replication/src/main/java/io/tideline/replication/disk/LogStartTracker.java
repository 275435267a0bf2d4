package io.tideline.replication.disk;

import io.tideline.log.Log;
import java.io.IOException;
import java.util.function.Consumer;

/** The tracker of one log's start offset. It advances the offset, and knows how much of that would survive a crash. */
public final class LogStartTracker {
    private final Log log;
    private final DiskTaskRunner diskTasks;
    private final Consumer<Exception> onFault;
    private final Runnable onStored;
    private long stored;
    private boolean storing;

    public LogStartTracker(Log log, DiskTaskRunner diskTasks, Consumer<Exception> onFault, Runnable onStored) {
        this.log = log;
        this.diskTasks = diskTasks;
        this.onFault = onFault;
        this.onStored = onStored;
        this.stored = log.startOffset();
    }

    public long storedOffset() {
        return stored;
    }

    /** Only committed records are ever dropped, so the start offset stops at the high watermark. */
    public void advanceTo(long offset) {
        long target = Math.min(offset, log.highWatermark());
        if (target <= log.startOffset()) {
            return;
        }
        try {
            log.advanceStartOffset(target);
        } catch (IOException e) {
            onFault.accept(e);
            return;
        }
        store();
    }

    /** The log was rewritten, which may have moved its start either way. */
    public void onRewritten() {
        stored = Math.min(stored, log.startOffset());
        store();
    }

    private void store() {
        long start = log.startOffset();
        if (storing || start == stored) {
            return;
        }
        storing = true;
        diskTasks.maintainUntilDone(log::flushStartOffset, () -> {
            storing = false;
            stored = Math.min(start, log.startOffset());
            onStored.run();
            store();
        });
    }
}
