package io.tideline.wire;

import io.grpc.ChannelCredentials;
import io.grpc.ClientInterceptor;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.netty.NettySslContextChannelCredentials;
import io.grpc.stub.MetadataUtils;
import io.netty.channel.EventLoopGroup;
import io.tideline.model.Address;
import io.tideline.security.Credentials;
import io.tideline.security.Tls;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** A factory of gRPC channels that all use the same TLS settings and credentials. Thread-safe. */
public final class Dialer {
    public static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

    public static final Dialer PLAIN = new Dialer(InsecureChannelCredentials.create(), List.of());

    private final ChannelCredentials credentials;
    private final List<ClientInterceptor> interceptors;
    private final UnaryOperator<Address> route;

    private Dialer(ChannelCredentials credentials, List<ClientInterceptor> interceptors) {
        this(credentials, interceptors, UnaryOperator.identity());
    }

    private Dialer(ChannelCredentials credentials, List<ClientInterceptor> interceptors, UnaryOperator<Address> route) {
        this.route = route;
        this.credentials = credentials;
        this.interceptors = interceptors;
    }

    /** A dialer that sends its login unencrypted, as only a broker may. */
    public static Dialer withoutTls(Optional<Credentials> login) {
        return login.map(own -> new Dialer(InsecureChannelCredentials.create(), List.of(introducing(own))))
                .orElse(PLAIN);
    }

    /** gRPC checks the server's certificate against the host that is dialled. */
    public static Dialer over(Tls tls, Optional<Credentials> login) {
        return new Dialer(
                NettySslContextChannelCredentials.create(tls.forGrpcClient()),
                login.map(Dialer::introducing).stream().toList());
    }

    /** Returns a dialer that connects to the address that {@code route} gives for the one that is dialled. */
    public Dialer via(UnaryOperator<Address> route) {
        return new Dialer(credentials, interceptors, route);
    }

    /** @param loops a group from {@link Transport#newLoops}, or one of its loops to pin the connection there */
    public ManagedChannel dial(Address address, EventLoopGroup loops) {
        return Transport.channelTo(route.apply(address), credentials, loops)
                .intercept(interceptors)
                .build();
    }

    private static ClientInterceptor introducing(Credentials login) {
        Metadata headers = new Metadata();
        headers.put(AUTHORIZATION, login.toHeader());
        return MetadataUtils.newAttachHeadersInterceptor(headers);
    }
}
