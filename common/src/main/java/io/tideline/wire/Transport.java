package io.tideline.wire;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ChannelCredentials;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.Context;
import io.grpc.InsecureServerCredentials;
import io.grpc.MethodDescriptor;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.ServerChannel;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.AbstractNioChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.channel.unix.Socket;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.tideline.model.Address;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** The Netty and gRPC settings of clients and servers: epoll if it is available, and callbacks on the event loop. */
public final class Transport {
    /** The largest request, and the largest message that release 0.1.0 reads. */
    public static final int MAX_MESSAGE_BYTES = 64 << 20;

    /** A fetch returns a batch whole, and a Kafka client can write one of up to 1 GiB. */
    private static final int MAX_RESPONSE_BYTES = (1 << 30) + MAX_MESSAGE_BYTES;

    public static final int FLOW_CONTROL_WINDOW_BYTES = 8 << 20;
    private static final int CONNECT_TIMEOUT_MS = 3_000;
    private static final boolean EPOLL = Epoll.isAvailable();

    /** Netty's own limit is 64 KiB, which would take several system calls for one large batch. */
    private static final RecvByteBufAllocator READ_SIZES = new AdaptiveRecvByteBufAllocator(512, 2 << 10, 512 << 10);

    /** HTTP/2 hands the socket no more than the high mark at a time. What waits is bounded by each stream's readiness. */
    private static final WriteBufferWaterMark WRITE_SIZES = new WriteBufferWaterMark(256 << 10, 512 << 10);

    private static volatile Consumer<io.netty.channel.Channel> onDial = socket -> {};

    private Transport() {}

    /** Shows the socket of each later gRPC connection from this process to {@code observer}, before it connects. */
    public static void onEachDial(Consumer<io.netty.channel.Channel> observer) {
        onDial = observer;
    }

    /** Creates loops on daemon threads, named {@code name-…}. */
    public static EventLoopGroup newLoops(String name, int count) {
        return new MultiThreadIoEventLoopGroup(
                count,
                new DefaultThreadFactory(name, true),
                EPOLL ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
    }

    /** Prepares a connection that does not carry gRPC, on one of {@link #newLoops}. */
    public static Bootstrap plainClientOn(EventLoopGroup loops) {
        return new Bootstrap()
                .group(loops)
                .channel(EPOLL ? EpollSocketChannel.class : NioSocketChannel.class)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MS)
                .option(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
                .option(ChannelOption.RECVBUF_ALLOCATOR, READ_SIZES);
    }

    /**
     * @param admits sees each new connection before it has a loop or a handler. One that it refuses is closed before the
     *     next is accepted, so a flood holds no descriptors.
     */
    public static ChannelFactory<ServerChannel> serverChannels(Predicate<io.netty.channel.Channel> admits) {
        return () -> {
            ServerChannel port = EPOLL ? new EpollServerSocketChannel() : new NioServerSocketChannel();
            port.pipeline().addLast(new ChannelInboundHandlerAdapter() {
                @Override
                public void channelRead(ChannelHandlerContext context, Object accepted) {
                    var connection = (io.netty.channel.Channel) accepted;
                    if (admits.test(connection)) {
                        context.fireChannelRead(connection);
                    } else {
                        // An ordinary close needs a loop.
                        connection.unsafe().closeForcibly();
                    }
                }
            });
            return port;
        };
    }

    /** Ends a connection's output from any thread. Netty's own methods would wait for the connection's loop. */
    public static void shutDownOutput(io.netty.channel.Channel connection) throws IOException {
        if (connection instanceof EpollSocketChannel epoll) {
            ((Socket) epoll.fd()).shutdown(false, true);
        } else {
            ((SocketChannel) ((AbstractNioChannel.NioUnsafe) connection.unsafe()).ch()).shutdownOutput();
        }
    }

    static NettyChannelBuilder channelTo(Address address, ChannelCredentials credentials, EventLoopGroup loops) {
        return NettyChannelBuilder.forTarget(HostResolver.targetOf(address), credentials)
                .eventLoopGroup(loops)
                .channelFactory(Transport::newSocket, InetSocketAddress.class)
                .withOption(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MS)
                .withOption(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
                .withOption(ChannelOption.RECVBUF_ALLOCATOR, READ_SIZES)
                .withOption(ChannelOption.WRITE_BUFFER_WATER_MARK, WRITE_SIZES)
                .flowControlWindow(FLOW_CONTROL_WINDOW_BYTES)
                .maxInboundMessageSize(MAX_RESPONSE_BYTES)
                .directExecutor()
                // With retries on, gRPC keeps messages to serialize later, which breaks Framed's ownership rule.
                .disableRetry()
                .disableServiceConfigLookUp()
                .intercept(new Detached());
    }

    private static io.netty.channel.Channel newSocket() {
        io.netty.channel.Channel socket = EPOLL ? new EpollSocketChannel() : new NioSocketChannel();
        onDial.accept(socket);
        return socket;
    }

    /** @param admits as for {@link #serverChannels}. It adds TLS, if there is to be any */
    public static NettyServerBuilder serverOn(
            InetSocketAddress address, EventLoopGroup loops, Predicate<io.netty.channel.Channel> admits) {
        return NettyServerBuilder.forAddress(address, InsecureServerCredentials.create())
                .bossEventLoopGroup(loops)
                .workerEventLoopGroup(loops)
                .channelFactory(serverChannels(admits))
                .withOption(ChannelOption.SO_REUSEADDR, true)
                .withChildOption(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
                .withChildOption(ChannelOption.RECVBUF_ALLOCATOR, READ_SIZES)
                .withChildOption(ChannelOption.WRITE_BUFFER_WATER_MARK, WRITE_SIZES)
                .flowControlWindow(FLOW_CONTROL_WINDOW_BYTES)
                .maxInboundMessageSize(MAX_MESSAGE_BYTES)
                .directExecutor();
    }

    /**
     * An interceptor that detaches calls from the caller's context. gRPC cancels a call when the served call that it
     * was made from ends. Ours outlive that: a broker passes a proposal on after it has answered, and an application's
     * producer is shared by all the requests that it serves.
     */
    private static final class Detached implements ClientInterceptor {
        @Override
        public <I, O> ClientCall<I, O> interceptCall(MethodDescriptor<I, O> method, CallOptions options, Channel next) {
            Context callers = Context.ROOT.attach();
            try {
                return next.newCall(method, options);
            } finally {
                Context.ROOT.detach(callers);
            }
        }
    }
}
