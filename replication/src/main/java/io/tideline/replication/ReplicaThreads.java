package io.tideline.replication;

import io.netty.buffer.ByteBufAllocator;
import io.tideline.loop.Loop;
import java.util.List;
import java.util.concurrent.Executor;

/**
 * The threads that replicas run on. Each kind of disk work has its own pool, so that a backlog of one delays no other.
 * Every task of a pool has a waiter, which bounds their number.
 *
 * @param loops each partition belongs to one of these. They must never block.
 * @param logManagerLoop opens and retires logs, and may block
 * @param fileOpens creates and opens the files of recent batches, which must not queue behind slow work
 * @param fsyncs runs the fsyncs and truncations that a write or an election waits for
 * @param coldReads reads what may not be in the page cache
 * @param timeLookups searches by timestamp, which can take seconds of CPU in a batch that inflates to a huge size
 * @param maintenance writes checkpoints and deletes logs
 * @param buffers the memory that they read records into
 */
public record ReplicaThreads(
        List<Loop> loops,
        Loop logManagerLoop,
        Executor fileOpens,
        Executor fsyncs,
        Executor coldReads,
        Executor timeLookups,
        Executor maintenance,
        ByteBufAllocator buffers) {}
