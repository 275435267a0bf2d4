package io.tideline.coordinator.shard;

import java.nio.ByteBuffer;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A record of a coordinator's log. Its buffers are lent for one call.
 *
 * @param value null deletes the key
 * @param transaction the id of the producer whose transaction it belongs to. It counts only once that is committed.
 */
public record Entry(
        long offset,
        long timestampMs,
        ByteBuffer key,
        @Nullable ByteBuffer value,
        OptionalLong transaction) {}
