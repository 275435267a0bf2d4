package io.tideline.server.mirror.kafka;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.util.concurrent.ScheduledFuture;
import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.requests.ResponseHeader;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a source's broker, with one request at a time, since a broker would serve no more at once. Any
 * failure closes it. It belongs to its channel's loop.
 */
final class SourceConnection extends ChannelInboundHandlerAdapter {
    private static final String CLIENT_ID = "tideline-mirror";
    /** A response's length and correlation id. */
    private static final int PREFIX_BYTES = 8;
    /** Above the 100 MiB that Kafka accepts in a request, and so in a batch. */
    private static final int MAX_RESPONSE_BYTES = 128 << 20;

    private static final int TLS_ALERT = 0x15;
    private static final long MAX_SILENCE_MS = 8_000;
    private static final long MAX_RESPONSE_MS = 120_000;
    private static final long MAX_IDLE_MS = 60_000;
    private static final long CHECK_INTERVAL_MS = 500;

    /** A decoded response. Only record batches still refer to {@code frame}, which the receiver must release. */
    record Response<R>(R body, ByteBuf frame) {}

    private record Pending<R extends ApiMessage>(
            SourceRequest<R> request, RequestHeader header, long sentMs, CompletableFuture<Response<R>> result) {}

    private final Address broker;
    private final Channel channel;
    private final ByteBuf prefix = Unpooled.buffer(PREFIX_BYTES, PREFIX_BYTES);
    private final ScheduledFuture<?> deadlines;
    private ApiVersionsResponseData.@Nullable ApiVersionCollection versions;
    private @Nullable Pending<?> pending;
    private @Nullable ByteBuf frame;
    private @Nullable ApiException closedBy;
    private int correlationId;
    private long lastActiveMs = nowMs();
    private long usableUntilMs = Long.MAX_VALUE;
    private boolean hasServed;

    SourceConnection(Address broker, Channel channel) {
        this.broker = broker;
        this.channel = channel;
        this.deadlines = channel.eventLoop()
                .scheduleWithFixedDelay(
                        this::checkDeadlines, CHECK_INTERVAL_MS, CHECK_INTERVAL_MS, TimeUnit.MILLISECONDS);
    }

    Address broker() {
        return broker;
    }

    CompletableFuture<Void> learnVersions() {
        return ask(new SourceRequest<>(new ApiVersionsRequestData(), 2, 2, ApiVersionsResponseData.class))
                .thenAccept(response -> {
                    SourceErrors.check(response.errorCode(), "list its APIs", "access");
                    versions = response.apiKeys();
                });
    }

    /** Retires the connection well before the broker would end its session (KIP-368). A new one logs in again. */
    void limitSession(long lifetimeMs) {
        if (lifetimeMs > 0) {
            usableUntilMs = nowMs() + lifetimeMs / 2;
        }
    }

    boolean isUsable() {
        return closedBy == null && nowMs() < usableUntilMs;
    }

    /** Sends a request whose response holds no record batches. */
    <R extends ApiMessage> CompletableFuture<R> ask(SourceRequest<R> request) {
        return send(request).thenApply(SourceConnection::bodyOf);
    }

    static <R> R bodyOf(Response<R> response) {
        response.frame().release();
        return response.body();
    }

    <R extends ApiMessage> CompletableFuture<Response<R>> send(SourceRequest<R> request) {
        if (closedBy != null) {
            return CompletableFuture.failedFuture(closedBy);
        }
        int version = request.newest();
        if (versions != null) {
            ApiVersionsResponseData.ApiVersion served = versions.find(request.api().id);
            version = served == null ? -1 : Math.min(version, served.maxVersion());
            if (served == null || version < Math.max(request.oldest(), served.minVersion())) {
                return CompletableFuture.failedFuture(new ApiException(
                        ErrorCode.INVALID_REQUEST,
                        "The source at %s does not serve %s in a version that a mirror can use. It needs a broker of Kafka 3.0 or later."
                                .formatted(broker, request.api().name)));
            }
        }
        var header = new RequestHeader(request.api(), (short) version, CLIENT_ID, ++correlationId);
        ByteBuffer bytes =
                RequestUtils.serialize(header.data(), header.headerVersion(), request.body(), header.apiVersion());
        var result = new CompletableFuture<Response<R>>();
        lastActiveMs = nowMs();
        pending = new Pending<>(request, header, lastActiveMs, result);
        channel.writeAndFlush(
                        Unpooled.wrappedBuffer(Unpooled.copyInt(bytes.remaining()), Unpooled.wrappedBuffer(bytes)))
                .addListener(written -> {
                    if (!written.isSuccess()) {
                        close(SourceErrors.ofConnection(broker, written.cause()));
                    }
                });
        return result;
    }

    void close(ApiException why) {
        if (closedBy != null) {
            return;
        }
        closedBy = why;
        deadlines.cancel(false);
        if (frame != null) {
            frame.release();
            frame = null;
        }
        var unused = channel.close();
        if (pending != null) {
            pending.result().completeExceptionally(why);
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf in = (ByteBuf) message;
        try {
            lastActiveMs = nowMs();
            while (in.isReadable() && closedBy == null) {
                read(in);
            }
        } finally {
            in.release();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        close(
                hasServed
                        ? SourceErrors.unavailable("The source at " + broker + " closed the connection.")
                        : SourceErrors.wrongProtocol(broker, "closed the connection before it served a request"));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        close(SourceErrors.ofConnection(broker, cause));
    }

    /** No memory is taken for a response until its correlation id has shown that the peer speaks Kafka's protocol. */
    private void read(ByteBuf in) {
        if (frame == null) {
            prefix.writeBytes(in, Math.min(in.readableBytes(), prefix.writableBytes()));
            if (prefix.getByte(0) == TLS_ALERT) {
                close(SourceErrors.wrongProtocol(broker, "expects TLS"));
            }
            if (prefix.isWritable() || closedBy != null) {
                return;
            }
            int length = prefix.readInt();
            if (pending == null || prefix.getInt(Integer.BYTES) != correlationId || length < Integer.BYTES) {
                close(SourceErrors.wrongProtocol(broker, "does not speak Kafka's protocol"));
                return;
            }
            if (length > MAX_RESPONSE_BYTES) {
                close(SourceErrors.unavailable(
                        "The source at %s sent a response of %d bytes, which is too large.".formatted(broker, length)));
                return;
            }
            frame = channel.alloc().directBuffer(length, length).writeBytes(prefix);
            prefix.clear();
        }
        frame.writeBytes(in, Math.min(in.readableBytes(), frame.writableBytes()));
        if (!frame.isWritable()) {
            complete(Objects.requireNonNull(pending), frame);
        }
    }

    private <R extends ApiMessage> void complete(Pending<R> answered, ByteBuf whole) {
        ApiKeys api = answered.header().apiKey();
        short version = answered.header().apiVersion();
        ApiMessage body = api.messageType.newResponse();
        try {
            ByteBuffer bytes = whole.nioBuffer();
            ResponseHeader.parse(bytes, api.responseHeaderVersion(version));
            body.read(new ByteBufferAccessor(bytes), version);
        } catch (RuntimeException malformed) {
            close(SourceErrors.unavailable(
                    "The source at %s sent a malformed response to %s: %s".formatted(broker, api.name, malformed)));
            return;
        }
        frame = null;
        pending = null;
        hasServed |= api != ApiKeys.API_VERSIONS;
        answered.result()
                .complete(new Response<>(answered.request().responseType().cast(body), whole));
    }

    private void checkDeadlines() {
        long silentMs = nowMs() - lastActiveMs;
        if (pending == null
                ? silentMs > MAX_IDLE_MS
                : silentMs > MAX_SILENCE_MS + pending.request().waitMs()
                        || nowMs() - pending.sentMs() > MAX_RESPONSE_MS) {
            close(SourceErrors.unavailable("The source at " + broker + " did not answer in time."));
        }
    }

    private static long nowMs() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }
}
