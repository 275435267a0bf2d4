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
import io.tideline.loop.Loop;
import io.tideline.server.broker.ClientSessions;
import io.tideline.server.kafka.records.FetchSessionBudget;
import io.tideline.server.kafka.wire.ConnectionLimits;
import io.tideline.server.kafka.wire.KafkaConnection;
import io.tideline.server.kafka.wire.LargeRequests;
import io.tideline.server.memory.ClientMemory;
import io.tideline.server.memory.ConnectionMemory;
import io.tideline.server.memory.MemoryPlan;
import io.tideline.server.memory.MemoryPlan.Budget;
import io.tideline.server.netty.EventLoops;
import io.tideline.server.security.ListenerSecurity;
import io.tideline.settings.SettingSet;
import io.tideline.settings.Settings;
import io.tideline.thread.LoopThreads;
import io.tideline.wire.Transport;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A broker's Kafka ports, and the connections to them. */
public final class KafkaListeners {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaListeners.class);

    /** How long a closing broker lets its last responses, which name the new leaders, leave. */
    private static final long DRAIN_MS = 100;

    private static final long CLOSE_TIMEOUT_MS = 5_000;

    /** @param declared every setting that {@code settings} could hold */
    public record Host(ClientSessions sessions, SettingSet declared, Settings settings, boolean autoCreate) {}

    private final HandlerContext handlerContext;
    private final EventLoops loops;
    private final ConnectionLimits limits;
    private final ClientMemory memory;
    private final LargeRequests large = new LargeRequests();
    private final ChannelGroup ports = new DefaultChannelGroup(ImmediateEventExecutor.INSTANCE);
    private final ChannelGroup connections = new DefaultChannelGroup(ImmediateEventExecutor.INSTANCE, true);

    public KafkaListeners(Host host, EventLoops loops, ClientMemory memory, MemoryPlan plan, MeterRegistry meters) {
        Settings settings = host.settings();
        var sessions = new FetchSessionBudget(
                settings.get(KafkaSettings.FETCH_SESSIONS), plan.bytesFor(Budget.FETCH_SESSIONS));
        plan.register(Budget.FETCH_SESSIONS, meters, sessions::usedBytes);
        this.handlerContext = new HandlerContext(host, sessions, settings.get(KafkaSettings.MAX_FETCH_BYTES));
        this.loops = loops;
        this.limits = new ConnectionLimits(
                settings.get(KafkaSettings.MAX_REQUEST_BYTES), settings.get(KafkaSettings.MAX_IDLE));
        this.memory = memory;
    }

    /** Returns the port that it bound. */
    public int bind(ListenerSecurity security, InetSocketAddress address) throws IOException {
        LoopThreads.checkMayBlock("wait for a port to be bound");
        ChannelFuture bound = new ServerBootstrap()
                .group(loops.group())
                .channelFactory(Transport.serverChannels(security::admits))
                .option(ChannelOption.SO_REUSEADDR, true)
                .childOption(ChannelOption.TCP_NODELAY, true)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childOption(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        accept(security, channel);
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException(bound.cause());
        }
        ports.add(bound.channel());
        return ((InetSocketAddress) bound.channel().localAddress()).getPort();
    }

    /** Tells every client that its connection has ended, even if that connection's loop is stuck. */
    public void disconnectClients() {
        for (Channel connection : connections) {
            try {
                Transport.shutDownOutput(connection);
            } catch (IOException e) {
                LOG.debug("The connection from {} had ended already", connection.remoteAddress(), e);
            }
        }
    }

    public void close() throws InterruptedException {
        ports.close().await(CLOSE_TIMEOUT_MS);
        connections.newCloseFuture().await(DRAIN_MS);
        connections.close().await(CLOSE_TIMEOUT_MS);
    }

    private void accept(ListenerSecurity security, Channel channel) {
        connections.add(channel);
        Loop loop = loops.current();
        ConnectionMemory held = memory.newConnection();
        KafkaConnection.serve(
                channel,
                loop,
                new RequestDispatcher(handlerContext, security.receive(channel), loop, held),
                limits,
                held,
                large);
    }
}
