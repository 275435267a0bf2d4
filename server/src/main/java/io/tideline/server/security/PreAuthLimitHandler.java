package io.tideline.server.security;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** First in a connection's pipeline until it has authenticated, and bounds what it may cost until then. */
public final class PreAuthLimitHandler extends ChannelDuplexHandler {
    public static final int MAX_BYTES = 64 << 10;
    public static final long MAX_SECONDS = 10;

    private final Consumer<String> dismiss;
    private @Nullable ChannelHandlerContext place;
    private @Nullable Future<?> deadline;
    private long bytes;
    private boolean patient;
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

    /** The bytes go on first, since they may hold the very proof. */
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        bytes += ((ByteBuf) message).readableBytes();
        context.fireChannelRead(message);
        checkBytes();
    }

    /** TLS and HTTP/2 ask for more by themselves when reading is switched off. */
    @Override
    public void read(ChannelHandlerContext context) {
        if (!paused) {
            context.read();
        }
    }

    /** From the first password on, too many bytes stop the reading. Its verdict then ends the wait, or the connection. */
    void bePatient() {
        patient = true;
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
        if (!patient) {
            dismiss.accept("it sent more than " + MAX_BYTES + " bytes without authenticating");
        } else {
            paused = true;
            place.channel().config().setAutoRead(false);
        }
    }
}
