package io.tideline.server.kafka.wire;

/** Thrown for bytes that are not a valid request. The protocol has no response for them, so the connection closes. */
final class BadRequestException extends RuntimeException {
    private static final long serialVersionUID = 1;

    BadRequestException(String reason) {
        super(reason, null, false, false);
    }
}
