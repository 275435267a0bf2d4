package io.tideline.sim;

import io.tideline.record.BatchBuilder;
import io.tideline.record.Compression;
import java.nio.ByteBuffer;
import java.util.List;

/** A record of the {@link RecordsWorkload}, which says who wrote it and in what order. */
record Entry(int producer, int sequence) {
    private static final int KEYS_PER_PRODUCER = 50;

    static Entry decode(byte[] value) {
        ByteBuffer fields = ByteBuffer.wrap(value);
        return new Entry(fields.getInt(), fields.getInt());
    }

    ByteBuffer toBatch(long timestampMs) {
        byte[] key = {(byte) producer, (byte) (sequence % KEYS_PER_PRODUCER)};
        byte[] value = ByteBuffer.allocate(8).putInt(producer).putInt(sequence).array();
        var builder = new BatchBuilder(96);
        builder.append(timestampMs, key, value, List.of());
        return builder.build(Compression.NONE, producer, 0, sequence);
    }

    /** The next entry with the same key. */
    Entry successor() {
        return new Entry(producer, sequence + KEYS_PER_PRODUCER);
    }
}
