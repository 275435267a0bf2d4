package io.tideline.server.kafka;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.util.concurrent.ImmediateEventExecutor;
import io.tideline.replication.loop.Loop;
import io.tideline.server.broker.Sessions;
import io.tideline.server.door.Door;
import io.tideline.server.kafka.records.SessionBudget;
import io.tideline.server.kafka.wire.Connection;
import io.tideline.server.kafka.wire.LargeRequests;
import io.tideline.server.kafka.wire.Limits;
import io.tideline.server.kafka.wire.ReceiveBudget;
import io.tideline.server.netty.EventLoops;
import io.tideline.settings.SettingSet;
import io.tideline.settings.Settings;
import io.tideline.wire.Transport;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A broker's Kafka ports, and the connections to them. */
public final class KafkaListeners {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaListeners.class);
    /** Long enough for the last answers, which name the new leaders, to leave. */
    private static final long DRAIN_MS = 100;

    private static final long CLOSE_TIMEOUT_MS = 5_000;

    /** @param declared every setting that {@code settings} could hold */
    public record Host(Sessions sessions, SettingSet declared, Settings settings, boolean autoCreate) {}

    private final Shared shared;
    private final EventLoops loops;
    private final Limits limits;
    private final ReceiveBudget budget;
    private final LargeRequests large = new LargeRequests();
    private final int maxConnections;
    private final AtomicInteger connectionCount = new AtomicInteger();
    private final ChannelGroup ports = new DefaultChannelGroup(ImmediateEventExecutor.INSTANCE);
    private final ChannelGroup connections = new DefaultChannelGroup(ImmediateEventExecutor.INSTANCE, true);

    public KafkaListeners(Host host, EventLoops loops) {
        Settings settings = host.settings();
        this.shared = new Shared(
                host,
                new SessionBudget(settings.get(KafkaSettings.FETCH_SESSIONS)),
                settings.get(KafkaSettings.MAX_FETCH_BYTES));
        this.loops = loops;
        this.limits = new Limits(settings.get(KafkaSettings.MAX_REQUEST_BYTES), settings.get(KafkaSettings.MAX_IDLE));
        this.budget = new ReceiveBudget(settings.get(KafkaSettings.MAX_QUEUED_BYTES));
        this.maxConnections = settings.get(KafkaSettings.MAX_CONNECTIONS);
    }

    /** Blocks, so it is for a thread that nobody waits for. */
    public static void preload() {
        Preload.run();
    }

    public void bind(Door door, InetSocketAddress address) throws IOException {
        ChannelFuture bound = new ServerBootstrap()
                .group(loops.group())
                .channelFactory(Transport.serverChannels(door::admits))
                .option(ChannelOption.SO_REUSEADDR, true)
                .childOption(ChannelOption.TCP_NODELAY, true)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childOption(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        accept(door, channel);
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException(bound.cause());
        }
        ports.add(bound.channel());
    }

    public void close() throws InterruptedException {
        ports.close().await(CLOSE_TIMEOUT_MS);
        connections.newCloseFuture().await(DRAIN_MS);
        connections.close().await(CLOSE_TIMEOUT_MS);
    }

    private void accept(Door door, Channel channel) {
        channel.closeFuture().addListener(closed -> connectionCount.decrementAndGet());
        if (connectionCount.incrementAndGet() > maxConnections) {
            LOG.warn(
                    "Closing the Kafka connection from {}: {} are open already (max.connections)",
                    channel.remoteAddress(),
                    maxConnections);
            channel.close();
            return;
        }
        connections.add(channel);
        Loop loop = loops.current();
        Connection.serve(channel, loop, new Dispatcher(shared, door.receive(channel), loop), limits, budget, large);
    }
}
