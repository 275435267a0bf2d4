package io.tideline.it.security;

/** One connection to the broker. Requests are text, in the form that each protocol's line describes. */
interface Line extends AutoCloseable {
    /** @param version only Kafka's protocol has any */
    Answer send(String method, int version, String request);

    default Answer send(String method, String request) {
        return send(method, 0, request);
    }

    @Override
    void close();
}
