package io.tideline.server.http;

import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.tideline.server.broker.Broker;
import io.tideline.server.monitor.ClusterMonitor;
import io.tideline.server.monitor.MetricsScrape;
import io.tideline.server.security.ListenerSecurity;
import io.tideline.server.security.PreAuthLimitHandler;
import io.tideline.thread.LoopThreads;
import io.tideline.wire.Transport;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The HTTP listener. It has its own event loop, which no connection can block, so that health probes are answered
 * whatever else is slow.
 */
public final class HttpListener {
    private static final Logger LOG = LoggerFactory.getLogger(HttpListener.class);

    private static final int MAX_HEADER_BYTES = PreAuthLimitHandler.MAX_BYTES / 2;
    private static final int SLOW_THREADS = 4;
    private static final int MAX_WAITING_REQUESTS = 64;
    private static final long CLOSE_TIMEOUT_MS = 5_000;

    private final ListenerSecurity security;
    private final MetricsScrape metrics;
    private final Routes routes;
    private final EventLoopGroup loop = Transport.newLoops("http", 1);

    /** Runs the routes that block, off the event loop, so that scrapes and status pages never delay a health probe. */
    private final ExecutorService slowThreads = new ThreadPoolExecutor(
            SLOW_THREADS,
            SLOW_THREADS,
            0,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(MAX_WAITING_REQUESTS),
            new DefaultThreadFactory("http-worker", true));

    private HttpListener(ListenerSecurity security, MetricsScrape metrics, Routes routes) {
        this.security = security;
        this.metrics = metrics;
        this.routes = routes;
    }

    public static HttpListener bind(
            ListenerSecurity security,
            InetSocketAddress address,
            Broker broker,
            ClusterMonitor monitor,
            PrometheusMeterRegistry meters)
            throws IOException {
        LoopThreads.checkMayBlock("wait for a port to be bound");
        MetricsScrape metrics = new MetricsScrape(broker, monitor, meters);
        HttpListener listener = new HttpListener(security, metrics, new Routes(broker, monitor, metrics));
        ChannelFuture bound = new ServerBootstrap()
                .group(listener.loop)
                .channelFactory(Transport.serverChannels(security::admits))
                .option(ChannelOption.SO_REUSEADDR, true)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        listener.accept(channel);
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            listener.close();
            throw new IOException(bound.cause());
        }
        return listener;
    }

    /** Shuts down the event loop, which closes the port and the connections. */
    public void close() {
        slowThreads.shutdownNow();
        loop.shutdownGracefully(0, 0, TimeUnit.SECONDS).awaitUninterruptibly(CLOSE_TIMEOUT_MS);
        metrics.close();
    }

    private void accept(Channel channel) {
        HttpAuthenticator httpAuthenticator = new HttpAuthenticator(security.receive(channel));
        channel.pipeline()
                .addLast(
                        new HttpServerCodec(new HttpDecoderConfig().setMaxHeaderSize(MAX_HEADER_BYTES)),
                        new HttpConnection(httpAuthenticator, this::answer));
    }

    private void answer(URI uri, Consumer<HttpReply> done) {
        if (!Routes.mayWait(uri)) {
            done.accept(route(uri));
            return;
        }
        try {
            slowThreads.execute(() -> done.accept(route(uri)));
        } catch (RejectedExecutionException full) {
            done.accept(HttpReply.text(503, "Too many requests are waiting. Retry."));
        }
    }

    private HttpReply route(URI uri) {
        try {
            return routes.answer(uri);
        } catch (IOException | RuntimeException e) {
            LOG.error("{} could not be answered", uri.getRawPath(), e);
            return HttpReply.text(500, "The broker failed to answer. Its log says why.");
        }
    }
}
