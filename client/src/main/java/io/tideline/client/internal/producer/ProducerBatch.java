package io.tideline.client.internal.producer;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A producer batch that is closed to further records.
 *
 * @param bytes its encoding, in an array that the {@link BufferPool} has counted
 * @param callbacks one callback for each record, in order
 * @param createdAt when its first record was sent, as {@link System#nanoTime}
 * @param settled completes after the last callback has run
 */
record ProducerBatch(ByteBuffer bytes, List<SendCallback> callbacks, long createdAt, CompletableFuture<Void> settled) {
    @SuppressWarnings("ByteBufferBackingArray") // The whole array is wanted, wherever the batch lies in it.
    byte[] array() {
        return bytes.array();
    }
}
