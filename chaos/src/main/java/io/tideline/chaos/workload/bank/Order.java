package io.tideline.chaos.workload.bank;

import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/** An input: move {@code amount}, which is positive, from one account to another. */
record Order(int from, int to, int amount) {
    private static final int ACCOUNTS = 100;
    private static final int MAX_AMOUNT = 1_000;

    static Order random(Random random) {
        return new Order(random.nextInt(ACCOUNTS), random.nextInt(ACCOUNTS), 1 + random.nextInt(MAX_AMOUNT));
    }

    static Order parse(byte @Nullable [] value) {
        ByteBuffer bytes = ByteBuffer.wrap(Objects.requireNonNull(value));
        return new Order(bytes.getInt(), bytes.getInt(), bytes.getInt());
    }

    byte[] toBytes() {
        return ByteBuffer.allocate(3 * Integer.BYTES)
                .putInt(from)
                .putInt(to)
                .putInt(amount)
                .array();
    }
}
