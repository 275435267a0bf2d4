package io.tideline.it.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.security.Credentials;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** HTTP/1.1 on one socket. A method is a path, and a request is further header lines. */
final class HttpLine implements Line {
    private static final Pattern LENGTH = Pattern.compile("(?i)content-length: (\\d+)");

    private final Socket socket;
    private final String authorization;

    HttpLine(Socket socket, Optional<Credentials> login) {
        this.socket = socket;
        this.authorization = login.map(given -> "Authorization: " + given.toHeader() + "\r\n")
                .orElse("");
    }

    /** The text is the headers, but for the date, and the body. */
    @Override
    public Answer send(String method, int version, String request) {
        try {
            socket.getOutputStream()
                    .write(("GET " + method + " HTTP/1.1\r\nHost: localhost\r\n" + authorization + request + "\r\n")
                            .getBytes(UTF_8));
            InputStream in = socket.getInputStream();
            String head = readHead(in);
            Matcher length = LENGTH.matcher(head);
            assertThat(length.find()).as(head).isTrue();
            String body = new String(in.readNBytes(Integer.parseInt(length.group(1))), UTF_8);
            String status = head.split(" ", 3)[1];
            return new Answer(
                    status.equals("200") ? Set.of() : Set.of(status), head.replaceFirst("(?i)date: .*", "") + body);
        } catch (SocketTimeoutException silence) {
            throw new UncheckedIOException(silence);
        } catch (IOException hungUp) {
            return Answer.failed(Answer.DISCONNECTED, hungUp.toString());
        }
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String readHead(InputStream in) throws IOException {
        var head = new StringBuilder();
        while (head.indexOf("\r\n\r\n", Math.max(0, head.length() - 4)) < 0) {
            int next = in.read();
            if (next < 0) {
                throw new EOFException();
            }
            head.append((char) next);
        }
        return head.toString();
    }
}
