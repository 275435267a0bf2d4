/**
 * How a broker's parts get time, a thread and a peer. Protocol code sees only {@code Loop} and {@code BidiStream}, so the
 * same classes run on Netty and in a simulator. {@code Outbox} and {@code ReceiveWindow} bound what waits on either side of a link.
 */
@NullMarked
package io.tideline.loop;

import org.jspecify.annotations.NullMarked;
