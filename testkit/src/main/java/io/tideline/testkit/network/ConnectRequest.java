package io.tideline.testkit.network;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The handler of the HTTP CONNECT with which a caller asks for a tunnel. The caller then waits for {@link #grant}. */
final class ConnectRequest extends SimpleChannelInboundHandler<ByteBuf> {
    private static final Pattern REQUEST = Pattern.compile("CONNECT (\\S+) HTTP/1\\.[01]\r\n.*", Pattern.DOTALL);
    private static final int MAX_LENGTH = 4096;

    private final Consumer<String> onTarget;
    private final StringBuilder text = new StringBuilder();

    /** @param onTarget gets {@code host:port} */
    ConnectRequest(Consumer<String> onTarget) {
        this.onTarget = onTarget;
    }

    static void grant(Channel caller) {
        caller.writeAndFlush(Unpooled.copiedBuffer("HTTP/1.1 200 OK\r\n\r\n", US_ASCII), caller.voidPromise());
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
        text.append(bytes.toString(US_ASCII));
        boolean complete = text.indexOf("\r\n\r\n") >= 0;
        Matcher request = REQUEST.matcher(text);
        if (complete && request.matches()) {
            context.pipeline().remove(this);
            onTarget.accept(request.group(1));
        } else if (complete || text.length() > MAX_LENGTH) {
            context.close();
        }
    }

    /** The caller went away before it said what it wanted. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.close();
    }
}
