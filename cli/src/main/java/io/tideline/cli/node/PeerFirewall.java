package io.tideline.cli.node;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.util.ReferenceCountUtil;
import io.tideline.wire.Transport;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.slf4j.LoggerFactory;

/**
 * The switch by which {@code dev isolate} cuts a broker's connections to other brokers. A file beside the broker's
 * settings lists the ports that it cannot reach. Proxies could do this from outside, as they do for {@code chaos}, but
 * would slow replication for everyone who never isolates a broker.
 */
public final class PeerFirewall {
    /** The system property that turns the switch on. Only {@code dev} sets it. */
    public static final String PROPERTY = "tideline.dev.firewall";

    /** A broker obeys a change within this time. */
    public static final long POLL_MS = 100;

    private static final String FILE = "unreachable-ports";

    private final Path file;
    private volatile Set<String> ports = Set.of();

    PeerFirewall(Path settings) {
        this.file = settings.resolveSibling(FILE);
    }

    /** Replaces the ports that the broker with this settings file cannot reach. */
    public static void block(Path settings, Collection<Integer> ports) throws IOException {
        Path file = settings.resolveSibling(FILE);
        if (ports.isEmpty() && !Files.exists(file)) {
            return;
        }
        Path draft = Files.write(
                settings.resolveSibling(FILE + ".tmp"),
                ports.stream().map(String::valueOf).toList());
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }

    static void installIfAsked(Path settings) {
        if (Boolean.getBoolean(PROPERTY)) {
            var firewall = new PeerFirewall(settings);
            Transport.onEachDial(channel -> channel.pipeline().addFirst(firewall.newFilter()));
            Executors.newSingleThreadScheduledExecutor(new ThreadFactoryBuilder()
                            .setNameFormat("peer-firewall")
                            .setDaemon(true)
                            .build())
                    .scheduleWithFixedDelay(firewall::reload, 0, POLL_MS, TimeUnit.MILLISECONDS);
        }
    }

    void reload() {
        try {
            ports = file.toFile().exists() ? Set.copyOf(Files.readAllLines(file)) : Set.of();
        } catch (IOException e) {
            LoggerFactory.getLogger(PeerFirewall.class).warn("Cannot read {}: {}", file, e.toString());
        }
    }

    ChannelDuplexHandler newFilter() {
        return new Filter();
    }

    /** Neither end is told of a cut. A connection that has lost bytes is of no more use, and closes when the cut ends. */
    private final class Filter extends ChannelDuplexHandler {
        private String port = "";
        private boolean lostBytes;

        @Override
        public void connect(
                ChannelHandlerContext context, SocketAddress remote, SocketAddress local, ChannelPromise promise) {
            port = String.valueOf(((InetSocketAddress) remote).getPort());
            context.connect(remote, local, promise);
        }

        @Override
        public void write(ChannelHandlerContext context, Object bytes, ChannelPromise promise) {
            if (drops(context, bytes)) {
                promise.trySuccess();
            } else {
                context.write(bytes, promise);
            }
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            if (!drops(context, bytes)) {
                context.fireChannelRead(bytes);
            }
        }

        private boolean drops(ChannelHandlerContext context, Object bytes) {
            if (!lostBytes && ports.contains(port)) {
                lostBytes = true;
                closeOnceReachable(context);
            }
            if (lostBytes) {
                ReferenceCountUtil.release(bytes);
            }
            return lostBytes;
        }

        private void closeOnceReachable(ChannelHandlerContext context) {
            if (ports.contains(port) && context.channel().isOpen()) {
                context.executor().schedule(() -> closeOnceReachable(context), POLL_MS, TimeUnit.MILLISECONDS);
            } else {
                context.close();
            }
        }
    }
}
