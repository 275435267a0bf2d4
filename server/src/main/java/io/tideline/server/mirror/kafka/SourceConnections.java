package io.tideline.server.mirror.kafka;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Sets;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.security.Tls;
import io.tideline.server.mirror.kafka.SourceConnection.Response;
import io.tideline.server.mirror.source.SourceConfig;
import io.tideline.settings.SettingException;
import io.tideline.thread.LoopThreads;
import io.tideline.v1.ErrorCode;
import io.tideline.wire.Transport;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.protocol.ApiMessage;
import org.jspecify.annotations.Nullable;

/**
 * The connections to a source's brokers. A request takes an idle one or opens another, so that none waits behind a long
 * fetch. It belongs to one loop.
 */
final class SourceConnections {
    private static final int MAX_REQUESTS_PER_BROKER = 128;
    private static final long LOOKUP_TIMEOUT_MS = 5_000;

    private final SourceConfig config;
    private final EventLoop loop;
    private final ExecutorService lookups =
            Executors.newSingleThreadExecutor(new DefaultThreadFactory("mirror-lookup", true));
    private final Set<SourceConnection> open = new HashSet<>();
    private final Deque<SourceConnection> idle = new ArrayDeque<>();
    private final Multiset<Address> requests = HashMultiset.create();
    /** Each one fails a connection that is still being made. */
    private final Set<Runnable> connecting = Sets.newIdentityHashSet();

    private @Nullable Tls tls;
    private boolean closed;

    SourceConnections(SourceConfig config, EventLoop loop) {
        this.config = config;
        this.loop = loop;
    }

    static ApiException closedFailure() {
        return SourceErrors.unavailable("The connections to the source have been closed.");
    }

    <R extends ApiMessage> CompletableFuture<R> ask(Address broker, SourceRequest<R> request) {
        return send(broker, request).thenApply(SourceConnection::bodyOf);
    }

    <R extends ApiMessage> CompletableFuture<Response<R>> send(Address broker, SourceRequest<R> request) {
        if (closed) {
            return CompletableFuture.failedFuture(closedFailure());
        }
        if (requests.count(broker) >= MAX_REQUESTS_PER_BROKER) {
            return CompletableFuture.failedFuture(
                    SourceErrors.unavailable("Too many requests are waiting for the source at " + broker + "."));
        }
        requests.add(broker);
        return take(broker)
                .thenCompose(connection ->
                        connection.send(request).whenComplete((response, failure) -> giveBack(connection)))
                .whenComplete((response, failure) -> requests.remove(broker));
    }

    void close() {
        closed = true;
        lookups.shutdownNow();
        List.copyOf(connecting).forEach(Runnable::run);
        List.copyOf(open).forEach(connection -> connection.close(closedFailure()));
    }

    /** The connection used last is taken first, so that spare ones expire, and one that a quota has muted is waited for. */
    private CompletableFuture<SourceConnection> take(Address broker) {
        for (SourceConnection connection : List.copyOf(idle)) {
            if (!connection.isUsable()) {
                idle.remove(connection);
                connection.close(closedFailure());
            } else if (connection.broker().equals(broker)) {
                idle.remove(connection);
                return CompletableFuture.completedFuture(connection);
            }
        }
        var connected = new CompletableFuture<SourceConnection>();
        Runnable abandon = () -> connected.completeExceptionally(closedFailure());
        connecting.add(abandon);
        lookUp(broker, connected);
        return connected
                .whenComplete((connection, failure) -> connecting.remove(abandon))
                .thenCompose(this::prepare);
    }

    private void giveBack(SourceConnection connection) {
        if (connection.isUsable()) {
            idle.addFirst(connection);
        } else {
            connection.close(closedFailure());
        }
    }

    private void lookUp(Address broker, CompletableFuture<SourceConnection> connected) {
        var unused = CompletableFuture.supplyAsync(() -> addressesOf(broker), lookups)
                .orTimeout(LOOKUP_TIMEOUT_MS, TimeUnit.MILLISECONDS)
                .whenCompleteAsync(
                        (addresses, failure) -> {
                            if (failure == null) {
                                connect(broker, addresses.iterator(), connected);
                            } else {
                                connected.completeExceptionally(SourceErrors.ofConnection(broker, failure));
                            }
                        },
                        loop);
    }

    private static List<InetAddress> addressesOf(Address broker) {
        LoopThreads.checkMayBlock("look up a host name");
        try {
            return List.of(InetAddress.getAllByName(broker.host()));
        } catch (UnknownHostException e) {
            throw new CompletionException(e);
        }
    }

    private void connect(
            Address broker, Iterator<InetAddress> addresses, CompletableFuture<SourceConnection> connected) {
        if (closed) {
            return;
        }
        ChannelFuture attempt = Transport.plainClientOn(loop)
                .handler(new ChannelInboundHandlerAdapter())
                .connect(addresses.next(), broker.port());
        attempt.addListener(done -> {
            if (done.isSuccess()) {
                adopt(broker, attempt.channel(), connected);
            } else if (addresses.hasNext()) {
                connect(broker, addresses, connected);
            } else {
                connected.completeExceptionally(SourceErrors.ofConnection(broker, done.cause()));
            }
        });
    }

    private void adopt(Address broker, Channel channel, CompletableFuture<SourceConnection> connected) {
        var connection = new SourceConnection(broker, channel);
        open.add(connection);
        channel.closeFuture().addListener(done -> {
            open.remove(connection);
            idle.remove(connection);
        });
        channel.pipeline().addLast(connection);
        try {
            if (tls == null) {
                tls = config.tls().map(Tls::new).orElse(null);
            }
            if (tls != null) {
                channel.pipeline().addFirst(tls.newClientHandler(channel.alloc(), broker));
            }
        } catch (SettingException e) {
            connection.close(new ApiException(ErrorCode.INVALID_SETTING, String.valueOf(e.getMessage())));
        }
        if (!connected.complete(connection)) {
            connection.close(closedFailure());
        }
    }

    private CompletableFuture<SourceConnection> prepare(SourceConnection connection) {
        return connection
                .learnVersions()
                .thenCompose(known -> config.login()
                        .map(credentials -> new SourceLogin(connection, config.mechanism(), credentials).run())
                        .orElseGet(() -> CompletableFuture.completedFuture(null)))
                .handle((done, failure) -> {
                    if (failure != null) {
                        ApiException why = SourceErrors.of(failure);
                        connection.close(why);
                        throw why;
                    }
                    return connection;
                });
    }
}
