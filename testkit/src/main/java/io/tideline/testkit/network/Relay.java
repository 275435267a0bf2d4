package io.tideline.testkit.network;

import io.netty.bootstrap.Bootstrap;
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
    private final Address target;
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
            Address target,
            Runnable onConnected,
            Consumer<Relay> onEnd) {
        this.caller = caller;
        this.out = out;
        this.back = back;
        this.target = target;
        this.onConnected = onConnected;
        this.onEnd = onEnd;
        this.requests = new Forwarder(caller, out, this::move);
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
            dialled = true;
            dial();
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

    private void dial() {
        var connecting = new Bootstrap()
                .group(caller.eventLoop())
                .channel(caller.getClass())
                .handler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        replies = new Forwarder(channel, back, Relay.this::move);
                        channel.pipeline().addLast(replies);
                    }
                })
                .connect(target.host(), target.port());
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

    private static void abort(Channel channel) {
        if (channel.isActive()) {
            channel.config().setOption(ChannelOption.SO_LINGER, 0);
        }
        channel.close();
    }
}
