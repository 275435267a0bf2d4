package io.tideline.log.format;

import static io.tideline.log.format.IndexLayout.BATCH_OFFSET;
import static io.tideline.log.format.IndexLayout.BATCH_POSITION;
import static io.tideline.log.format.IndexLayout.OFFSET_ENTRY_BYTES;
import static io.tideline.log.format.IndexLayout.TIMESTAMP;
import static io.tideline.log.format.IndexLayout.TIMESTAMP_OFFSET;
import static io.tideline.log.format.IndexLayout.TIME_ENTRY_BYTES;

import io.tideline.log.disk.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Optional;

/** A cursor over a copy of an {@code .index} or {@code .timeindex}. It skips the zeros that Kafka preallocates. */
public final class IndexEntries {
    private final Path file;
    private final long baseOffset;
    private final boolean isTimeIndex;
    private final Optional<Corruption> flaw;
    private final ByteBuffer bytes;

    private IndexEntries(Path file, long baseOffset, ByteBuffer bytes, boolean exists) {
        this.file = file;
        this.baseOffset = baseOffset;
        this.isTimeIndex = FileKind.TIME_INDEX.matches(file);
        int end = bytes.limit() - bytes.limit() % entryBytes();
        if (!exists) {
            this.flaw = Optional.of(Corruption.at(file, 0, baseOffset, "the file is missing"));
        } else {
            this.flaw = end == bytes.limit()
                    ? Optional.empty()
                    : Optional.of(Corruption.at(file, end, "it ends inside an entry"));
        }
        while (end > 0 && bytes.getLong(end - Long.BYTES) == 0 && bytes.getLong(end - entryBytes()) == 0) {
            end -= entryBytes();
        }
        this.bytes = bytes.slice(0, end);
    }

    public static IndexEntries read(Disk disk, Path file, long baseOffset) throws IOException {
        boolean exists = disk.exists(file);
        return new IndexEntries(file, baseOffset, exists ? disk.readAll(file) : ByteBuffer.allocate(0), exists);
    }

    /** What is wrong with the file as a whole. */
    public Optional<Corruption> flaw() {
        return flaw;
    }

    public boolean hasEntry() {
        return bytes.hasRemaining();
    }

    public void advance() {
        bytes.position(bytes.position() + entryBytes());
    }

    public long offset() {
        return baseOffset + bytes.getInt(bytes.position() + (isTimeIndex ? TIMESTAMP_OFFSET : BATCH_OFFSET));
    }

    /** The batch position of the current entry of an {@code .index}. */
    public int batchPosition() {
        return bytes.getInt(bytes.position() + BATCH_POSITION);
    }

    /** The timestamp of the current entry of a {@code .timeindex}. */
    public long timestampMs() {
        return bytes.getLong(bytes.position() + TIMESTAMP);
    }

    /** Reports the current entry, or the end of the file, as corrupt. */
    Corruption corruption(String reason) {
        return hasEntry()
                ? Corruption.at(file, bytes.position(), offset(), reason)
                : Corruption.at(file, bytes.position(), reason);
    }

    private int entryBytes() {
        return isTimeIndex ? TIME_ENTRY_BYTES : OFFSET_ENTRY_BYTES;
    }
}
