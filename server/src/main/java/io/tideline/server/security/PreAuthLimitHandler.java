package io.tideline.server.security;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A handler, first in the pipeline, that bounds the bytes and time that a connection takes to authenticate. */
public final class PreAuthLimitHandler extends ChannelDuplexHandler {
    public static final int MAX_BYTES = 64 << 10;
    public static final long MAX_SECONDS = 10;

    private final Consumer<String> dismiss;
    private @Nullable ChannelHandlerContext place;
    private @Nullable Future<?> deadline;
    private long bytes;
    private boolean pausesWhenFull;
    private boolean paused;

    PreAuthLimitHandler(Consumer<String> dismiss) {
        this.dismiss = dismiss;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        place = context;
        deadline = context.executor()
                .schedule(
                        () -> dismiss.accept("it did not authenticate within " + MAX_SECONDS + " s"),
                        MAX_SECONDS,
                        TimeUnit.SECONDS);
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        place = null;
        Objects.requireNonNull(deadline).cancel(false);
        if (paused) {
            paused = false;
            context.channel().config().setAutoRead(true);
        }
    }

    /** The bytes are passed on before the limit is checked, since they may complete the authentication. */
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        bytes += ((ByteBuf) message).readableBytes();
        context.fireChannelRead(message);
        checkBytes();
    }

    /** Drops reads while paused, because TLS and HTTP/2 request them even when auto-read is off. */
    @Override
    public void read(ChannelHandlerContext context) {
        if (!paused) {
            context.read();
        }
    }

    /** Once a password is being checked, excess bytes pause reading. The check's result resumes or closes it. */
    void pauseWhenFull() {
        pausesWhenFull = true;
    }

    void leave() {
        if (place != null) {
            place.pipeline().remove(this);
        }
    }

    private void checkBytes() {
        if (place == null || bytes <= MAX_BYTES) {
            return;
        }
        if (!pausesWhenFull) {
            dismiss.accept("it sent more than " + MAX_BYTES + " bytes without authenticating");
        } else {
            paused = true;
            place.channel().config().setAutoRead(false);
        }
    }
}
