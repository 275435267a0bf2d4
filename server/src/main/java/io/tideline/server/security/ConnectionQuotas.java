package io.tideline.server.security;

import com.sun.management.UnixOperatingSystemMXBean;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.server.access.RefusalLog;
import java.lang.management.ManagementFactory;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The limits on open connections. All listeners together may take half of the process's file descriptors, so that the
 * logs have the rest. Clients, HTTP and other brokers each have a share of that half, and {@code max.connections}
 * bounds that of clients too. Thread-safe.
 *
 * <p>Brokers use the same port as gRPC clients. So once the clients' share is taken, a connection to that port is
 * accepted provisionally, and closed unless it soon makes a call that only brokers make.
 */
final class ConnectionQuotas {
    static final long PROVISIONAL_SECONDS = 3;

    private static final int MAX_BROKER_CONNECTIONS = 4_096;

    /** Unauthenticated connections can fill only half of this. */
    private static final int MAX_HTTP_CONNECTIONS = 2 * ListenerSecurity.MAX_UNAUTHENTICATED;

    private enum Share {
        CLIENTS,
        HTTP,
        BROKERS;

        long of(long descriptors) {
            return switch (this) {
                case CLIENTS -> descriptors / 2 - HTTP.of(descriptors) - BROKERS.of(descriptors);
                case HTTP -> Math.min(MAX_HTTP_CONNECTIONS, descriptors / 16);
                case BROKERS -> Math.min(MAX_BROKER_CONNECTIONS, descriptors / 16);
            };
        }
    }

    private final LongSupplier descriptorLimit;
    private final int maxClients;
    private final RefusalLog log;

    // Guarded by this.
    private final Map<Share, Integer> open = new EnumMap<>(Share.class);
    private final Map<Channel, Share> shares = new HashMap<>();
    /** The provisional connections, oldest first. They count in the brokers' share. */
    private final Set<Channel> provisional = new LinkedHashSet<>();

    /** @param descriptorLimit asked for each connection, since an operator can raise it while the broker runs */
    ConnectionQuotas(LongSupplier descriptorLimit, int maxClients, RefusalLog log) {
        this.maxClients = maxClients;
        this.descriptorLimit = descriptorLimit;
        this.log = log;
    }

    void registerMeters(MeterRegistry meters) {
        for (Share share : Share.values()) {
            String kind = share.name().toLowerCase(Locale.ROOT);
            Gauge.builder("tideline.connections.open", () -> openIn(share))
                    .description("The connections that count against a limit")
                    .tag("kind", kind)
                    .register(meters);
            Gauge.builder("tideline.connections.limit", () -> limitOf(share, descriptorLimit.getAsLong()))
                    .description("The most connections that may be open")
                    .tag("kind", kind)
                    .register(meters);
        }
    }

    static LongSupplier limitOfThisProcess() {
        if (ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix) {
            return () -> {
                long limit = unix.getMaxFileDescriptorCount();
                return limit < 0 ? Long.MAX_VALUE : limit;
            };
        }
        return () -> Long.MAX_VALUE;
    }

    /**
     * Counts a connection that has just been accepted, and has no loop yet.
     *
     * @return false if the caller must close it
     */
    boolean admit(String listener, Channel channel) {
        long descriptors = descriptorLimit.getAsLong();
        Share own = listener.equals(BrokerRegistration.HTTP_LISTENER) ? Share.HTTP : Share.CLIENTS;
        Share share = take(own, descriptors)
                ? own
                : listener.equals(BrokerRegistration.GRPC_LISTENER) && take(Share.BROKERS, descriptors)
                        ? Share.BROKERS
                        : null;
        if (share == null) {
            logRefusal(channel, own, descriptors);
            return false;
        }
        channel.pipeline().addLast(new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel registered) {
                note(registered, share);
                registered.closeFuture().addListener(closed -> release(registered));
                if (share == Share.BROKERS) {
                    admitProvisionally(registered, descriptors);
                }
            }
        });
        return true;
    }

    /** Lets a connection that has proved to be a broker's stay, and moves it out of the clients' share if it can. */
    synchronized void onBrokerCall(Channel channel) {
        provisional.remove(channel);
        // Most of the brokers' share stays free, since it is their only way in when the clients' is taken.
        if (shares.get(channel) == Share.CLIENTS
                && open.getOrDefault(Share.BROKERS, 0) < Share.BROKERS.of(descriptorLimit.getAsLong()) / 4) {
            open.merge(Share.CLIENTS, -1, Integer::sum);
            open.merge(Share.BROKERS, 1, Integer::sum);
            shares.put(channel, Share.BROKERS);
        }
    }

    boolean hasClients() {
        return openIn(Share.CLIENTS) > 0;
    }

    private synchronized boolean take(Share share, long descriptors) {
        if (open.getOrDefault(share, 0) >= limitOf(share, descriptors)) {
            return false;
        }
        open.merge(share, 1, Integer::sum);
        return true;
    }

    private synchronized int openIn(Share share) {
        return open.getOrDefault(share, 0);
    }

    private long limitOf(Share share, long descriptors) {
        return share == Share.CLIENTS ? Math.min(maxClients, share.of(descriptors)) : share.of(descriptors);
    }

    private synchronized void note(Channel channel, Share share) {
        shares.put(channel, share);
    }

    private synchronized void release(Channel channel) {
        open.merge(Objects.requireNonNull(shares.remove(channel)), -1, Integer::sum);
        provisional.remove(channel);
    }

    private void admitProvisionally(Channel channel, long descriptors) {
        Future<?> deadline =
                channel.eventLoop().schedule(() -> evict(channel, descriptors), PROVISIONAL_SECONDS, TimeUnit.SECONDS);
        channel.closeFuture().addListener(closed -> deadline.cancel(false));
        Channel displaced = addProvisional(channel, descriptors);
        if (displaced != null) {
            evict(displaced, descriptors);
        }
    }

    /** Returns a connection to evict once the share is half full, so that waiting clients cannot lock a broker out. */
    private synchronized @Nullable Channel addProvisional(Channel channel, long descriptors) {
        Channel oldest = provisional.isEmpty() ? null : provisional.iterator().next();
        provisional.add(channel);
        return open.getOrDefault(Share.BROKERS, 0) > Share.BROKERS.of(descriptors) / 2 ? oldest : null;
    }

    private void evict(Channel channel, long descriptors) {
        synchronized (this) {
            if (!provisional.remove(channel)) {
                return;
            }
        }
        var refusal = new ConnectionRefusal(logRefusal(channel, Share.CLIENTS, descriptors));
        channel.eventLoop().execute(() -> {
            channel.pipeline().fireUserEventTriggered(refusal);
            ConnectionAuthState.closeAtOnce(channel);
        });
    }

    /** Returns the reason that it logged. */
    private String logRefusal(Channel channel, Share share, long descriptors) {
        boolean bySetting = limitOf(share, descriptors) < share.of(descriptors);
        String reason = bySetting
                ? maxClients + " client connections are open already (max.connections)"
                : "%d %s connections are open already, which is the most with a limit of %d open files (ulimit -n)"
                        .formatted(share.of(descriptors), share == Share.HTTP ? "HTTP" : "client", descriptors);
        log.refused(
                bySetting ? String.valueOf(channel.remoteAddress()) : ListenerSecurity.hostOf(channel.remoteAddress()),
                reason);
        return reason;
    }
}
