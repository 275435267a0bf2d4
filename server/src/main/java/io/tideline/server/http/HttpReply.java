package io.tideline.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import java.util.LinkedHashMap;
import java.util.Map;

/** An HTTP response, which always carries the same security headers. */
final class HttpReply {
    /**
     * The Content Security Policy: the page loads only its own files, and its script cannot turn a string into markup.
     */
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
            + "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
            + "require-trusted-types-for 'script'; trusted-types 'none'";

    private final int status;
    private final String type;
    private final byte[] body;
    private final Map<String, String> headers = new LinkedHashMap<>();

    HttpReply(int status, String type, byte[] body) {
        this.status = status;
        this.type = type;
        this.body = body;
    }

    static HttpReply text(int status, String line) {
        return new HttpReply(status, "text/plain", (line + "\n").getBytes(UTF_8));
    }

    HttpReply with(String header, String value) {
        headers.put(header, value);
        return this;
    }

    HttpReply thenClose() {
        return with("Connection", "close");
    }

    /** In answer to HEAD, the codec leaves the body out. */
    FullHttpResponse toMessage() {
        var message = new DefaultFullHttpResponse(
                HttpVersion.HTTP_1_1, HttpResponseStatus.valueOf(status), Unpooled.wrappedBuffer(body));
        message.headers()
                .set("Content-Type", type + "; charset=utf-8")
                .set("Content-Length", body.length)
                .set("Content-Security-Policy", POLICY)
                .set("X-Content-Type-Options", "nosniff")
                .set("Cache-Control", "no-store");
        headers.forEach(message.headers()::set);
        return message;
    }
}
