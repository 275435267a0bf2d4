package io.tideline.server.grpc;

import io.grpc.Server;
import io.grpc.ServerBuilder;
import io.grpc.ServerInterceptors;
import io.grpc.ServerServiceDefinition;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.internal.PulseGrpc;
import io.tideline.internal.ReplicationGrpc;
import io.tideline.replication.stream.LeaderStream;
import io.tideline.server.broker.Broker;
import io.tideline.server.broker.ClientSessions;
import io.tideline.server.memory.ClientMemory;
import io.tideline.server.netty.EventLoops;
import io.tideline.server.security.ListenerSecurity;
import io.tideline.thread.LoopThreads;
import io.tideline.wire.Transport;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** One gRPC port of a broker, with the services on it. */
public final class GrpcListener {
    private static final int MAX_STREAMS_PER_CONNECTION = 64;
    /**
     * How long a closing broker lets its last responses, which name the new leaders, leave. Streams never end alone.
     */
    private static final long DRAIN_MS = 100;

    private final Server server;

    private GrpcListener(Server server) {
        this.server = server;
    }

    public static GrpcListener bind(
            ListenerSecurity security,
            InetSocketAddress address,
            ClientSessions sessions,
            EventLoops loops,
            ClientMemory memory)
            throws IOException {
        ServerBuilder<?> server = Transport.serverOn(address, loops.group(), accepted -> {
                    if (!security.admits(accepted)) {
                        return false;
                    }
                    accepted.pipeline().addLast(new ChannelInitializer<>() {
                        @Override
                        protected void initChannel(Channel channel) {
                            GrpcConnection.install(security.receive(channel), memory.newConnection());
                        }
                    });
                    return true;
                })
                .addStreamTracerFactory(new OversizedMessages())
                .maxConcurrentCallsPerConnection(MAX_STREAMS_PER_CONNECTION);
        AuthInterceptor forClients = AuthInterceptor.forClients(security, sessions);
        clientServices(security, sessions.broker(), loops)
                .forEach(service -> server.addService(
                        StatusRelay.around(ServerInterceptors.intercept(RequestLimits.applyTo(service), forClients))));
        if (security.listener().equals(BrokerRegistration.GRPC_LISTENER)) {
            AuthInterceptor forBrokers = AuthInterceptor.forBrokers(security, sessions);
            peerServices(sessions.broker(), loops)
                    .forEach(service -> server.addService(ServerInterceptors.intercept(service, forBrokers)));
        }
        return new GrpcListener(server.build().start());
    }

    private static List<ServerServiceDefinition> clientServices(
            ListenerSecurity security, Broker broker, EventLoops loops) {
        return List.of(
                RecordsService.definition(loops),
                new ClusterService(
                                security.listener(),
                                new MetadataWaits(
                                        broker.partitions(), loops.all().get(0)))
                        .bindService(),
                new TransactionsService().bindService(),
                new GroupsService().bindService(),
                new MirrorsService().bindService(),
                new OperatorService().bindService(),
                new SecurityService(security.checksAcls()).bindService());
    }

    private static List<ServerServiceDefinition> peerServices(Broker broker, EventLoops loops) {
        return List.of(
                new ControllerService(broker).bindService(),
                new TransactionPeerService(broker.transactionPeers()).bindService(),
                new MirrorPeerService(broker.mirrors().peers()).bindService(),
                new ReporterService(broker.reporter()).bindService(),
                ServerServiceDefinition.builder(ReplicationGrpc.SERVICE_NAME)
                        .addMethod(
                                PeerChannels.FETCH,
                                ServerBidiStream.handler(
                                        loops, link -> LeaderStream.accept(link, broker.replicationSources())))
                        .build(),
                ServerServiceDefinition.builder(PulseGrpc.SERVICE_NAME)
                        .addMethod(
                                PulseGrpc.getListenMethod(), ServerBidiStream.handler(loops, broker::acceptHeartbeats))
                        .build());
    }

    public int port() {
        return server.getPort();
    }

    public void close() throws InterruptedException {
        LoopThreads.checkMayBlock("wait for a listener to close");
        server.shutdown().awaitTermination(DRAIN_MS, TimeUnit.MILLISECONDS);
        server.shutdownNow().awaitTermination(5, TimeUnit.SECONDS);
    }
}
