package io.tideline.testkit.network;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The handler that forwards one direction of a proxied connection. A cut holds the bytes back, as TCP's retransmission
 * would, and the end of the stream with them: the other side hears nothing at all.
 */
final class Forwarder extends ChannelInboundHandlerAdapter {
    private static final int MAX_HELD_BYTES = 1 << 20;

    /** @param bytes null for the end of the stream */
    private record Parcel(@Nullable ByteBuf bytes, long readAtNanos) {}

    private final Channel source;
    private final LinkDirection direction;
    private final Runnable onRoom;
    private final Predicate<ByteBuf> passes;
    private final Queue<Parcel> held = new ArrayDeque<>();
    private @Nullable Channel sink;
    private long heldBytes;
    private boolean timerSet;

    /**
     * @param onRoom run when the source can take more of what is written to it
     * @param passes sees all that is read, and breaks the connection if it refuses any
     */
    Forwarder(Channel source, LinkDirection direction, Runnable onRoom, Predicate<ByteBuf> passes) {
        this.passes = passes;
        this.source = source;
        this.direction = direction;
        this.onRoom = onRoom;
    }

    void deliverTo(Channel sink) {
        this.sink = sink;
        sink.closeFuture().addListener(closed -> move());
        move();
    }

    /** Delivers nothing more, not even the end of the stream. */
    void detach() {
        sink = null;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf bytes = (ByteBuf) message;
        if (!source.isOpen() || !passes.test(bytes)) {
            bytes.release();
            return;
        }
        // A buffer with one byte in it takes as much memory as a full one.
        heldBytes += bytes.capacity();
        held.add(new Parcel(bytes, System.nanoTime()));
        move();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        held.add(new Parcel(null, System.nanoTime()));
        move();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        source.eventLoop().execute(onRoom);
    }

    /** A reset is what a killed peer looks like, and the other side learns of it by the end of the stream. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        source.close();
    }

    /** Delivers what is due, and reads on only while there is room. */
    void move() {
        if (sink != null && !sink.isOpen()) {
            discard();
        } else if (sink != null && !direction.isCut()) {
            deliverDue(sink);
        }
        source.config().setAutoRead(heldBytes < MAX_HELD_BYTES);
    }

    void discard() {
        for (Parcel parcel = held.poll(); parcel != null; parcel = held.poll()) {
            if (parcel.bytes() != null) {
                parcel.bytes().release();
            }
        }
        heldBytes = 0;
    }

    private void deliverDue(Channel to) {
        long delayNanos = direction.delayNanos();
        while (!held.isEmpty() && to.isWritable()) {
            long waitNanos = held.element().readAtNanos() + delayNanos - System.nanoTime();
            if (waitNanos > 0) {
                moveAfter(waitNanos);
                break;
            }
            ByteBuf bytes = held.remove().bytes();
            if (bytes == null) {
                to.write(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
            } else {
                heldBytes -= bytes.capacity();
                to.write(bytes, to.voidPromise());
            }
        }
        to.flush();
    }

    private void moveAfter(long nanos) {
        if (!timerSet) {
            timerSet = true;
            Runnable ring = () -> {
                timerSet = false;
                move();
            };
            source.eventLoop().schedule(ring, nanos, TimeUnit.NANOSECONDS);
        }
    }
}
