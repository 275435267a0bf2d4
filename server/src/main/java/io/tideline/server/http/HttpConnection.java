package io.tideline.server.http;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One HTTP connection. Its requests are answered one at a time, in order. Bodies are ignored, as no route has one. */
final class HttpConnection extends SimpleChannelInboundHandler<HttpObject> {
    private static final Logger LOG = LoggerFactory.getLogger(HttpConnection.class);
    private static final int MAX_UNANSWERED = 16;

    /** The time allowed for the next request to arrive, and again for its response to be built and sent. */
    private static final long TIMEOUT_S = 30;

    private final HttpAuthenticator httpAuthenticator;
    private final BiConsumer<URI, Consumer<HttpReply>> routes;
    private final Queue<HttpRequest> unanswered = new ArrayDeque<>();
    private @Nullable Future<?> deadline;

    /**
     * @param routes produces the response to a URI, and may deliver it on any thread
     */
    HttpConnection(HttpAuthenticator httpAuthenticator, BiConsumer<URI, Consumer<HttpReply>> routes) {
        this.httpAuthenticator = httpAuthenticator;
        this.routes = routes;
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        proceed(context);
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, HttpObject part) {
        if (!(part instanceof HttpRequest request)) {
            return;
        }
        if (unanswered.size() == MAX_UNANSWERED) {
            LOG.debug("{} sent more than {} requests ahead", context.channel().remoteAddress(), MAX_UNANSWERED);
            context.close();
            return;
        }
        unanswered.add(request);
        if (unanswered.size() == 1) {
            proceed(context);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        cancelDeadline();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof IOException) {
            LOG.debug("The HTTP connection from {} broke", context.channel().remoteAddress(), cause);
        } else {
            LOG.error(
                    "The HTTP connection from {} met a fault in the broker",
                    context.channel().remoteAddress(),
                    cause);
        }
        context.close();
    }

    private void proceed(ChannelHandlerContext context) {
        cancelDeadline();
        if (!context.channel().isActive()) {
            return;
        }
        deadline = context.executor().schedule(() -> context.close(), TIMEOUT_S, TimeUnit.SECONDS);
        HttpRequest request = unanswered.peek();
        if (request != null) {
            serve(request, response -> context.executor().execute(() -> send(context, request, response)));
        }
    }

    private void serve(HttpRequest request, Consumer<HttpReply> done) {
        // The decoder's reason is left out: it may quote a header, and that may hold a password.
        Optional<URI> target = request.decoderResult().isSuccess() ? parse(request.uri()) : Optional.empty();
        if (target.isEmpty()) {
            done.accept(HttpReply.text(400, "The request is malformed, or too long.")
                    .thenClose());
        } else if (!List.of(HttpMethod.GET, HttpMethod.HEAD).contains(request.method())) {
            done.accept(HttpReply.text(405, "Only GET is served.")
                    .with("Allow", "GET, HEAD")
                    .thenClose());
        } else if (Routes.isProbe(target.get())) {
            routes.accept(target.get(), done);
        } else {
            httpAuthenticator.check(
                    request.headers().get(HttpHeaderNames.AUTHORIZATION),
                    () -> routes.accept(target.get(), done),
                    done);
        }
    }

    /** Closes an unauthenticated connection, such as a probe's, after one response, or its timeout would be logged. */
    private void send(ChannelHandlerContext context, HttpRequest request, HttpReply response) {
        FullHttpResponse message = response.toMessage();
        boolean stays =
                HttpUtil.isKeepAlive(request) && HttpUtil.isKeepAlive(message) && httpAuthenticator.hasAdmitted();
        HttpUtil.setKeepAlive(message.headers(), stays ? request.protocolVersion() : message.protocolVersion(), stays);
        context.writeAndFlush(message).addListener(sent -> {
            if (sent.isSuccess() && stays) {
                unanswered.remove();
                proceed(context);
            } else {
                context.close();
            }
        });
    }

    private void cancelDeadline() {
        if (deadline != null) {
            deadline.cancel(false);
        }
    }

    private static Optional<URI> parse(String target) {
        try {
            return Optional.of(new URI(target));
        } catch (URISyntaxException malformed) {
            return Optional.empty();
        }
    }
}
