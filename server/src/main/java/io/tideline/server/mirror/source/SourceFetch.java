package io.tideline.server.mirror.source;

import io.tideline.log.state.EpochOffset;
import io.tideline.model.PartitionName;
import java.nio.ByteBuffer;
import java.util.Map;

/**
 * A source's answer to a fetch. Its batches share one buffer, which is valid until {@link #close}.
 *
 * @param partitions a result for each position
 * @param release frees the buffer, on any thread
 */
public record SourceFetch(Map<PartitionName, Result> partitions, Runnable release) implements AutoCloseable {
    public sealed interface Result {}

    /**
     * Whole v2 batches, or none. The first may begin before the offset that was asked for. Their checksums have not been
     * checked.
     */
    public record Batches(ByteBuffer bytes, SourceOffsets offsets) implements Result {}

    /** The source's log is no continuation of what was fetched. {@code end} is that of the last epoch in common. */
    public record Diverged(EpochOffset end) implements Result {}

    public record Refused(Cause cause, String message) implements Result {}

    public enum Cause {
        /** The leader has moved, or has a passing fault. Fresh metadata says where to ask again. */
        RETRIABLE,
        /** This broker knows no such topic or id. Only fresh metadata tells whether the topic is gone. */
        UNKNOWN_TOPIC,
        /** The offset is before the log's start or beyond its end. {@link SourceCluster#offsets} tells which. */
        OUT_OF_RANGE,
        NOT_AUTHORIZED,
        /** The next message has a format before v2. */
        OLD_FORMAT
    }

    public long batchBytes() {
        return partitions.values().stream()
                .mapToLong(result ->
                        result instanceof Batches batches ? batches.bytes().remaining() : 0)
                .sum();
    }

    @Override
    public void close() {
        release.run();
    }
}
