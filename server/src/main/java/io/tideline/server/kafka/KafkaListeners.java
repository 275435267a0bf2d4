package io.tideline.server.kafka;

import io.micrometer.core.instrument.MeterRegistry;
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
import io.tideline.server.memory.ClientMemory;
import io.tideline.server.memory.ConnectionMemory;
import io.tideline.server.memory.MemoryPlan;
import io.tideline.server.memory.MemoryPlan.Budget;
import io.tideline.server.netty.EventLoops;
import io.tideline.settings.SettingSet;
import io.tideline.settings.Settings;
import io.tideline.thread.LoopThreads;
import io.tideline.wire.Transport;
import java.io.IOException;
import java.net.InetSocketAddress;

/** A broker's Kafka ports, and the connections to them. */
public final class KafkaListeners {
    /** Long enough for the last answers, which name the new leaders, to leave. */
    private static final long DRAIN_MS = 100;

    private static final long CLOSE_TIMEOUT_MS = 5_000;

    /** @param declared every setting that {@code settings} could hold */
    public record Host(Sessions sessions, SettingSet declared, Settings settings, boolean autoCreate) {}

    private final Shared shared;
    private final EventLoops loops;
    private final Limits limits;
    private final ClientMemory memory;
    private final LargeRequests large = new LargeRequests();
    private final ChannelGroup ports = new DefaultChannelGroup(ImmediateEventExecutor.INSTANCE);
    private final ChannelGroup connections = new DefaultChannelGroup(ImmediateEventExecutor.INSTANCE, true);

    public KafkaListeners(Host host, EventLoops loops, ClientMemory memory, MemoryPlan plan, MeterRegistry meters) {
        Settings settings = host.settings();
        var sessions =
                new SessionBudget(settings.get(KafkaSettings.FETCH_SESSIONS), plan.bytesFor(Budget.FETCH_SESSIONS));
        plan.register(Budget.FETCH_SESSIONS, meters, sessions::usedBytes);
        this.shared = new Shared(host, sessions, settings.get(KafkaSettings.MAX_FETCH_BYTES));
        this.loops = loops;
        this.limits = new Limits(settings.get(KafkaSettings.MAX_REQUEST_BYTES), settings.get(KafkaSettings.MAX_IDLE));
        this.memory = memory;
    }

    public void bind(Door door, InetSocketAddress address) throws IOException {
        LoopThreads.checkMayBlock("wait for a port to be bound");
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
        connections.add(channel);
        Loop loop = loops.current();
        ConnectionMemory held = memory.newConnection();
        Connection.serve(channel, loop, new Dispatcher(shared, door.receive(channel), loop, held), limits, held, large);
    }
}
