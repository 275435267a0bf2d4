/**
 * The abstractions of threads, timers and streams between brokers. Protocol code sees only {@code Loop} and {@code
 * BidiStream}, so the same classes run on Netty and in a simulator. {@code Outbox} and {@code ReceiveWindow} bound what
 * waits on either side of a stream.
 */
@NullMarked
package io.tideline.loop;

import org.jspecify.annotations.NullMarked;
