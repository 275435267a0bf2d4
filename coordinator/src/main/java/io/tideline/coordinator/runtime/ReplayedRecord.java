package io.tideline.coordinator.runtime;

import java.nio.ByteBuffer;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A record read from a coordinator's log. Its buffers are valid only during the call that receives it.
 *
 * @param value null for a tombstone
 * @param transaction the producer id, if the record is transactional. It then counts only once its transaction commits.
 */
public record ReplayedRecord(
        long offset,
        long timestampMs,
        ByteBuffer key,
        @Nullable ByteBuffer value,
        OptionalLong transaction) {}
