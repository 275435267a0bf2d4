package io.tideline.server.kafka.wire;

/** Bytes that are no request. The protocol has no answer for them, so their connection is closed. */
final class BadRequestException extends RuntimeException {
    private static final long serialVersionUID = 1;

    BadRequestException(String reason) {
        super(reason, null, false, false);
    }
}
