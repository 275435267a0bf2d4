package io.tideline.testkit.network;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.model.Address;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ProxyNetworkTest {
    private static final Endpoint ONE = Endpoint.broker(1);
    private static final Endpoint TWO = Endpoint.broker(2);
    private static final int PATIENCE_MS = 60_000;
    private static final int SILENCE_MS = 50;

    private final ProxyNetwork network = new ProxyNetwork();
    private final List<Socket> sockets = new ArrayList<>();
    private ServerSocket server;
    private Destination two;

    @BeforeEach
    void listen() throws IOException {
        server = new ServerSocket(0, 5, InetAddress.getLoopbackAddress());
        two = new Destination(TWO, new Address("127.0.0.1", server.getLocalPort()));
    }

    @AfterEach
    void close() throws IOException {
        network.close();
        server.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    @Test
    void aOneWayCutHoldsBackBytesAndTheCloseUntilItHeals() throws IOException {
        Socket caller = call(network.proxy(ONE, two));
        Socket callee = accept();

        Impairment cut = network.cutOneWay(ONE, TWO);
        send(callee, "back");
        expect(caller, "back");
        send(caller, "held");
        caller.close();
        expectSilence(callee);

        cut.heal();
        expect(callee, "held");
        assertThat(callee.getInputStream().read()).isEqualTo(-1);
    }

    @Test
    void aCallWaitsUntilEveryCutIsHealed() throws IOException {
        Impairment first = network.cut(ONE, TWO);
        Impairment second = network.cutOneWay(TWO, ONE);
        send(call(network.proxy(ONE, two)), "hello");

        first.heal();
        server.setSoTimeout(SILENCE_MS);
        assertThatThrownBy(server::accept).isInstanceOf(SocketTimeoutException.class);

        second.heal();
        expect(accept(), "hello");
    }

    @Test
    void aTunnelIsCutForItsOwnCallerAlone() throws IOException {
        var destinations = Map.of(new Address("127.0.0.1", 1), two);
        String request = "CONNECT 127.0.0.1:1 HTTP/1.1\r\nhost: 127.0.0.1:1\r\n\r\n";
        network.cut(ONE, TWO);
        Socket cutOff = call(network.tunnel(ONE, destinations));
        Socket other = call(network.tunnel(Endpoint.broker(3), destinations));
        send(cutOff, request);
        send(other, request);

        expect(other, "HTTP/1.1 200 OK\r\n\r\n");
        send(other, "from three");
        expect(accept(), "from three");
        expectSilence(cutOff);
    }

    @Test
    void aTunnelLeadsOnlyToItsDestinations() throws IOException {
        Socket caller = call(network.tunnel(ONE, Map.of()));
        send(caller, "CONNECT " + two.address() + " HTTP/1.1\r\n\r\n");
        assertThat(caller.getInputStream().read()).isEqualTo(-1);
    }

    @Test
    void aDelayKeepsEveryByteInOrder() throws Exception {
        Socket caller = call(network.proxy(ONE, two));
        Socket callee = accept();
        byte[] sent = new byte[8 << 20];
        new Random(1).nextBytes(sent);
        var delay = Duration.ofMillis(20);
        network.delay(ONE, TWO, delay);

        long start = System.nanoTime();
        var writing = new FutureTask<>(() -> {
            caller.getOutputStream().write(sent);
            caller.close();
            return true;
        });
        new Thread(writing).start();

        assertThat(callee.getInputStream().readAllBytes()).isEqualTo(sent);
        assertThat(System.nanoTime() - start).isGreaterThan(delay.toNanos());
        writing.get();
    }

    @Test
    void aResetBreaksBothEnds() throws IOException {
        Socket caller = call(network.proxy(ONE, two));
        Socket callee = accept();
        send(callee, "up");
        expect(caller, "up");

        network.reset(TWO, ONE);

        assertThatThrownBy(() -> caller.getInputStream().read()).isInstanceOf(SocketException.class);
        assertThatThrownBy(() -> callee.getInputStream().read()).isInstanceOf(SocketException.class);
    }

    private Socket call(Address address) throws IOException {
        return keep(new Socket(address.host(), address.port()));
    }

    private Socket accept() throws IOException {
        server.setSoTimeout(PATIENCE_MS);
        return keep(server.accept());
    }

    private Socket keep(Socket socket) throws IOException {
        sockets.add(socket);
        socket.setSoTimeout(PATIENCE_MS);
        return socket;
    }

    private static void send(Socket socket, String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(US_ASCII));
    }

    private static void expect(Socket socket, String text) throws IOException {
        assertThat(socket.getInputStream().readNBytes(text.length()))
                .asString(US_ASCII)
                .isEqualTo(text);
    }

    private static void expectSilence(Socket socket) throws IOException {
        socket.setSoTimeout(SILENCE_MS);
        assertThatThrownBy(() -> socket.getInputStream().read()).isInstanceOf(SocketTimeoutException.class);
        socket.setSoTimeout(PATIENCE_MS);
    }
}
