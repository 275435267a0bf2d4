package io.tideline.testkit.network;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.tideline.model.Address;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One proxied connection: the caller's socket, our own to the callee, and a {@link Forwarder} each way. */
final class Relay {
    private final Channel caller;
    private final LinkDirection out;
    private final LinkDirection back;
    private final Destination target;
    private final AckDetector acks;
    private final Runnable onConnected;
    private final Consumer<Relay> onEnd;
    private final Forwarder requests;
    private @Nullable Forwarder replies;
    private @Nullable Channel callee;
    private boolean dialled;

    /** @param onConnected run before the callee's first byte is passed on */
    Relay(
            Channel caller,
            LinkDirection out,
            LinkDirection back,
            Destination target,
            Runnable onConnected,
            Consumer<Relay> onEnd) {
        this.caller = caller;
        this.out = out;
        this.back = back;
        this.target = target;
        this.onConnected = onConnected;
        this.onEnd = onEnd;
        this.acks = target.acks().get();
        this.requests = new Forwarder(caller, out, this::move, this::passesRequest);
    }

    void start() {
        caller.pipeline().addLast(requests);
        caller.closeFuture().addListener(closed -> endIfClosed());
        move();
    }

    boolean uses(LinkDirection direction) {
        return out.equals(direction) || back.equals(direction);
    }

    /** Connects and forwards as far as the link's two directions now allow. */
    void move() {
        // A handshake needs both directions.
        if (!dialled && caller.isOpen() && !out.isCut() && !back.isCut()) {
            target.address().get().ifPresent(this::dial);
        }
        requests.move();
        if (replies != null) {
            replies.move();
        }
    }

    void reset() {
        abort(caller);
        if (callee != null) {
            abort(callee);
        }
    }

    /** Breaks the connection for the callee. The caller, which is being taken apart, hears nothing more. */
    void onCallerDown() {
        if (callee == null || replies == null || !callee.isActive()) {
            reset();
        } else {
            replies.detach();
            abort(callee);
        }
    }

    private boolean passesRequest(ByteBuf bytes) {
        acks.onRequestBytes(bytes);
        return true;
    }

    private boolean passesReply(ByteBuf bytes) {
        if (acks.completesAck(bytes) && back.dropsAck()) {
            reset();
            return false;
        }
        return true;
    }

    private void dial(Address address) {
        dialled = true;
        var connecting = new Bootstrap()
                .group(caller.eventLoop())
                .channel(caller.getClass())
                .option(ChannelOption.ALLOCATOR, caller.alloc())
                .handler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        replies = new Forwarder(channel, back, Relay.this::move, Relay.this::passesReply);
                        channel.pipeline().addLast(replies);
                    }
                })
                .connect(address.host(), address.port());
        Channel channel = connecting.channel();
        callee = channel;
        channel.closeFuture().addListener(closed -> endIfClosed());
        connecting.addListener(attempt -> {
            if (attempt.isSuccess() && replies != null) {
                onConnected.run();
                replies.deliverTo(caller);
                requests.deliverTo(channel);
            } else {
                reset();
            }
        });
    }

    private void endIfClosed() {
        if (!caller.isOpen() && (callee == null || !callee.isOpen())) {
            requests.discard();
            if (replies != null) {
                replies.discard();
            }
            onEnd.accept(this);
        }
    }

    static void abort(Channel channel) {
        if (channel.isActive()) {
            channel.config().setOption(ChannelOption.SO_LINGER, 0);
        }
        channel.close();
    }
}
