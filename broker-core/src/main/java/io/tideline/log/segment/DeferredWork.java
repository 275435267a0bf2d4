package io.tideline.log.segment;

import io.tideline.log.disk.Disk;
import java.io.IOException;

/** A queue of changes to segments' files, which a thread that may block makes later and in order. */
public interface DeferredWork {
    /**
     * @param step may be run again if it throws
     * @param bytes the memory that it holds until then
     */
    void add(Disk.Work step, int bytes);

    /** Blocks until every step has been run. */
    void drain() throws IOException;
}
