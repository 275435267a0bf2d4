package io.tideline.cli.dev;

import io.tideline.testkit.console.CommandFailure;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * The socket by which {@code dev kill} and its like reach the running {@code dev}, which must be the parent
 * of every broker. Its port and a token are in a file that only the owner can read. A Unix socket would not fit under a
 * long path.
 */
final class ControlSocket implements Closeable {
    private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration REPLY_TIMEOUT = Duration.ofMinutes(5);

    enum Action {
        KILL,
        RESTART,
        PAUSE,
        RESUME,
        ISOLATE,
        /** It is for every broker, and ignores the one that is named. */
        HEAL
    }

    interface Handler {
        /** @throws CommandFailure to refuse */
        void handle(Action action, int broker) throws IOException, InterruptedException;
    }

    private final ServerSocketChannel server;
    private final Path file;
    private final String token = UUID.randomUUID().toString();

    private ControlSocket(ServerSocketChannel server, Path file) {
        this.server = server;
        this.file = file;
    }

    /** Requests queue up until {@link #serve} is called. */
    static ControlSocket open(Path file) throws IOException {
        var socket = new ControlSocket(
                ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0)), file);
        Files.deleteIfExists(file);
        Files.createFile(file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        Files.write(file, List.of(String.valueOf(socket.server.socket().getLocalPort()), socket.token));
        return socket;
    }

    /** Returns when the action is complete. */
    static void request(Path file, Action action, int broker) throws IOException {
        List<String> portAndToken = Files.readAllLines(file);
        try (var socket = new Socket(Proxy.NO_PROXY)) {
            socket.connect(
                    new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(portAndToken.get(0))));
            socket.setSoTimeout((int) REPLY_TIMEOUT.toMillis());
            var out = new DataOutputStream(socket.getOutputStream());
            out.writeUTF(portAndToken.get(1));
            out.writeUTF(action.name());
            out.writeInt(broker);
            String refusal = new DataInputStream(socket.getInputStream()).readUTF();
            if (!refusal.isEmpty()) {
                throw new CommandFailure(refusal);
            }
        } catch (IOException e) {
            throw new CommandFailure("'tideline dev' stopped before it answered: " + CommandFailure.explain(e), e);
        }
    }

    /** Serves one request at a time, until this thread is interrupted. */
    void serve(Handler handler, Consumer<String> notices) throws IOException, InterruptedException {
        while (!Thread.interrupted()) {
            SocketChannel connection;
            try {
                connection = server.accept();
            } catch (ClosedChannelException interrupted) {
                continue;
            }
            try (connection) {
                answer(connection.socket(), handler);
            } catch (IOException e) {
                notices.accept("Dropped a connection to the control port: " + CommandFailure.explain(e));
            }
        }
    }

    private void answer(Socket client, Handler handler) throws IOException, InterruptedException {
        client.setSoTimeout((int) REQUEST_TIMEOUT.toMillis());
        var in = new DataInputStream(client.getInputStream());
        if (!in.readUTF().equals(token)) {
            throw new IOException("it did not come from 'tideline dev'.");
        }
        Optional<String> refusal = refusalOf(handler, Action.valueOf(in.readUTF()), in.readInt());
        new DataOutputStream(client.getOutputStream()).writeUTF(refusal.orElse(""));
    }

    private static Optional<String> refusalOf(Handler handler, Action action, int broker) throws InterruptedException {
        try {
            handler.handle(action, broker);
            return Optional.empty();
        } catch (CommandFailure e) {
            return Optional.of(String.valueOf(e.getMessage()));
        } catch (IOException e) {
            return Optional.of(CommandFailure.explain(e));
        }
    }

    @Override
    public void close() throws IOException {
        try (server) {
            Files.deleteIfExists(file);
        }
    }
}
