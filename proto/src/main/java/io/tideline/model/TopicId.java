package io.tideline.model;

import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.random.RandomGenerator;

/** A topic's unique id (KIP-516), which changes if the topic is recreated. Its text is 22 characters of base64url. */
public record TopicId(long high, long low) {
    private static final int BYTES = 2 * Long.BYTES;

    public static TopicId random(RandomGenerator random) {
        TopicId id;
        // Kafka reserves ids with a zero high half, and a leading dash would read as a command-line flag.
        do {
            id = new TopicId(random.nextLong(), random.nextLong());
        } while (id.high == 0 || id.toString().startsWith("-"));
        return id;
    }

    /** @throws IllegalArgumentException if {@code text} is not what {@link #toString} writes */
    public static TopicId parse(String text) {
        ByteBuffer bytes = ByteBuffer.wrap(Base64.getUrlDecoder().decode(text));
        if (bytes.remaining() != BYTES) {
            throw new IllegalArgumentException("'" + text + "' is not a topic id, which has 22 characters");
        }
        return new TopicId(bytes.getLong(), bytes.getLong());
    }

    @Override
    public String toString() {
        byte[] bytes = ByteBuffer.allocate(BYTES).putLong(high).putLong(low).array();
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }
}
