package io.tideline.wire;

import io.grpc.EquivalentAddressGroup;
import io.grpc.HttpConnectProxiedSocketAddress;
import io.grpc.NameResolver;
import io.grpc.NameResolverProvider;
import io.grpc.NameResolverRegistry;
import io.grpc.Status;
import io.grpc.StatusOr;
import io.tideline.model.Address;
import io.tideline.thread.LoopThreads;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLEncoder;
import java.net.UnknownHostException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The resolver of a broker's IP addresses for a gRPC channel. gRPC's own resolver throws on names that are legal in DNS
 * but not in a URI, such as {@code broker_1}, obeys the JVM's proxy for the web, and keeps answers for 30 seconds. Here
 * a bad name only fails the connection, and nothing is kept.
 */
final class HostResolver extends NameResolver {
    private static final String SCHEME = "tideline-broker";
    /** The {@code host:port} of an HTTP proxy that is meant for this traffic. {@code tideline chaos} sets it. */
    private static final String PROXY_PROPERTY = "tideline.grpc.proxy";

    static {
        NameResolverRegistry.getDefaultRegistry().register(new Provider());
    }

    private final Address address;
    private final Args args;

    // Owned by the channel's synchronization context.
    private @Nullable Listener2 listener;
    private boolean resolving;

    private HostResolver(Address address, Args args) {
        this.address = address;
        this.args = args;
    }

    static String targetOf(Address address) {
        return SCHEME + ":///"
                + URLEncoder.encode(address.toString(), StandardCharsets.UTF_8).replace("+", "%20");
    }

    /** TLS checks the certificate against this. gRPC cannot split a port from a name that a URI may not have as a host. */
    @Override
    public String getServiceAuthority() {
        String authority = address.toString().replaceAll("[^\\w.:\\[\\]%-]", "_");
        try {
            if (URI.create("//" + authority).getHost() != null) {
                return authority;
            }
        } catch (IllegalArgumentException notAnAuthority) {
            return "invalid";
        }
        return address.host().matches("[\\w.-]+") ? address.host() : "invalid";
    }

    @Override
    public void start(Listener2 channel) {
        listener = channel;
        refresh();
    }

    @Override
    public void refresh() {
        if (resolving) {
            return;
        }
        resolving = true;
        Objects.requireNonNull(args.getOffloadExecutor()).execute(() -> {
            var result =
                    ResolutionResult.newBuilder().setAddressesOrError(resolve()).build();
            args.getSynchronizationContext().execute(() -> {
                resolving = false;
                if (listener != null) {
                    listener.onResult2(result);
                }
            });
        });
    }

    @Override
    public void shutdown() {
        listener = null;
    }

    private StatusOr<List<EquivalentAddressGroup>> resolve() {
        LoopThreads.checkMayBlock("look up a host name");
        String proxy = System.getProperty(PROXY_PROPERTY);
        try {
            return StatusOr.fromValue(proxy == null ? direct() : List.of(through(Address.parse(proxy))));
        } catch (UnknownHostException | IllegalArgumentException e) {
            return StatusOr.fromStatus(Status.UNAVAILABLE
                    .withDescription("Unable to resolve host " + (proxy == null ? address.host() : proxy))
                    .withCause(e));
        }
    }

    private List<EquivalentAddressGroup> direct() throws UnknownHostException {
        return Stream.of(InetAddress.getAllByName(address.host()))
                .map(ip -> new EquivalentAddressGroup(new InetSocketAddress(ip, address.port())))
                .toList();
    }

    private EquivalentAddressGroup through(Address proxy) throws UnknownHostException {
        return new EquivalentAddressGroup(HttpConnectProxiedSocketAddress.newBuilder()
                .setProxyAddress(new InetSocketAddress(InetAddress.getAllByName(proxy.host())[0], proxy.port()))
                .setTargetAddress(InetSocketAddress.createUnresolved(address.host(), address.port()))
                .build());
    }

    private static final class Provider extends NameResolverProvider {
        @Override
        public @Nullable NameResolver newNameResolver(URI target, Args args) {
            return SCHEME.equals(target.getScheme())
                    ? new HostResolver(Address.parse(target.getPath().substring(1)), args)
                    : null;
        }

        @Override
        public String getDefaultScheme() {
            return SCHEME;
        }

        @Override
        protected boolean isAvailable() {
            return true;
        }

        /** The priority is the lowest, so that an application's other channels keep their default resolver. */
        @Override
        protected int priority() {
            return 0;
        }
    }
}
