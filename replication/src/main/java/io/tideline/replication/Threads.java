package io.tideline.replication;

import io.netty.buffer.ByteBufAllocator;
import io.tideline.replication.loop.Loop;
import java.util.List;
import java.util.concurrent.Executor;

/**
 * Where replicas run.
 *
 * @param loops each partition belongs to one of these. They must never block.
 * @param housekeeping opens, deletes and checkpoints logs, and may block
 * @param blocking fsyncs, truncates and reads what is not cached. Each task has a waiter that bounds their number.
 * @param buffers the memory that they read records into
 */
public record Threads(List<Loop> loops, Loop housekeeping, Executor blocking, ByteBufAllocator buffers) {}
