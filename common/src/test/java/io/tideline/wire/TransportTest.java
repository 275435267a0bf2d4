package io.tideline.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.stub.StreamObserver;
import io.netty.channel.EventLoopGroup;
import io.tideline.internal.ControllerGrpc;
import io.tideline.internal.ProposeRequest;
import io.tideline.internal.ProposeResponse;
import io.tideline.model.Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TransportTest {
    /** A broker dials its peers from a timer, which an exception would stop. These channels never connect. */
    @ParameterizedTest
    @CsvSource({
        "broker-1.example, broker-1.example:9192",
        "10.0.0.1, 10.0.0.1:9192",
        "::1, [::1]:9192",
        "fe80::1%eth0, [fe80::1%eth0]:9192",
        "broker_1, broker_1",
        "1.2b, 1.2b",
        "'no such/name@%', invalid",
        "'', invalid"
    })
    void anyHostCanBeDialled(String host, String authority) {
        EventLoopGroup loops = Transport.newLoops("test", 1);
        try {
            ManagedChannel channel = Dialer.PLAIN.dial(new Address(host, 9192), loops);

            assertThat(channel.shutdownNow().authority()).isEqualTo(authority);
        } finally {
            loops.shutdownGracefully(0, 1, TimeUnit.SECONDS);
        }
    }

    @Test
    void callOutlivesTheServedCallThatItWasMadeFrom() throws Exception {
        EventLoopGroup loops = Transport.newLoops("test", 1);
        Server server = Transport.serverOn(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), loops, accepted -> true)
                .addService(new ControllerGrpc.ControllerImplBase() {
                    @Override
                    public void propose(ProposeRequest request, StreamObserver<ProposeResponse> call) {
                        call.onNext(ProposeResponse.getDefaultInstance());
                        call.onCompleted();
                    }
                })
                .build()
                .start();
        ManagedChannel channel = Dialer.PLAIN.dial(new Address("127.0.0.1", server.getPort()), loops);
        try (Context.CancellableContext answered = Context.current().withCancellation()) {
            answered.cancel(null);

            ProposeResponse response = answered.call(
                    () -> ControllerGrpc.newBlockingStub(channel).propose(ProposeRequest.getDefaultInstance()));

            assertThat(response).isEqualTo(ProposeResponse.getDefaultInstance());
        } finally {
            channel.shutdownNow();
            server.shutdownNow().awaitTermination();
            loops.shutdownGracefully(0, 1, TimeUnit.SECONDS);
        }
    }
}
