package io.tideline.server.kafka.admin;

import io.tideline.server.kafka.translate.ApiError;
import org.apache.kafka.common.protocol.Errors;

/** A config resource, such as a topic or a broker, as the three config APIs name it. */
record ConfigResource(byte type, String name) {
    static final byte TOPIC = 2;
    static final byte BROKER = 4;

    ApiError unsupported() {
        return new ApiError(
                Errors.INVALID_REQUEST,
                type == BROKER
                        ? "A broker's settings do not change while it runs. Edit its file and restart it."
                        : "Only topics and brokers have settings, and resource type " + type + " is neither.");
    }
}
