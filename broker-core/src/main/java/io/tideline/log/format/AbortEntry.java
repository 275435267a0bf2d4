package io.tideline.log.format;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32C;

/** An entry of a {@code .txnindex} file: a transaction whose abort marker lies in that segment. */
public record AbortEntry(long producerId, long firstOffset, long markerOffset, long lastStableOffset) {
    private static final short VERSION = 0;
    private static final int BYTES = 34;

    /** Empty unless the segment has a file with this checksum. */
    public static Optional<List<AbortEntry>> read(LogFolder folder, long baseOffset, long checksum) throws IOException {
        Path file = folder.file(FileKind.TRANSACTION_INDEX, baseOffset);
        if (!folder.disk().exists(file)) {
            return Optional.empty();
        }
        ByteBuffer contents = folder.disk().readAll(file);
        return checksumOf(contents) == checksum ? Optional.of(parse(file, contents)) : Optional.empty();
    }

    public static List<AbortEntry> parse(Path file, ByteBuffer contents) throws CorruptLogException {
        List<AbortEntry> entries = new ArrayList<>();
        for (ByteBuffer in = contents.slice(); in.hasRemaining(); ) {
            int position = in.position();
            if (in.remaining() < BYTES || in.getShort() != VERSION) {
                throw new CorruptLogException(
                        Corruption.at(file, position, "an entry is cut short or of an unknown version"));
            }
            entries.add(new AbortEntry(in.getLong(), in.getLong(), in.getLong(), in.getLong()));
        }
        return entries;
    }

    /** Durably writes a segment's transaction index. A segment without entries has no file. */
    public static void write(LogFolder folder, long baseOffset, List<AbortEntry> entries) throws IOException {
        Path file = folder.file(FileKind.TRANSACTION_INDEX, baseOffset);
        if (!entries.isEmpty()) {
            folder.disk().replace(file, format(entries));
        } else if (folder.disk().exists(file)) {
            folder.disk().delete(file);
            folder.sync();
        }
    }

    /** The CRC-32C of the file that holds these entries. */
    public static long checksumOf(List<AbortEntry> entries) {
        return checksumOf(format(entries));
    }

    private static long checksumOf(ByteBuffer contents) {
        var crc = new CRC32C();
        crc.update(contents.duplicate());
        return crc.getValue();
    }

    private static ByteBuffer format(List<AbortEntry> entries) {
        ByteBuffer out = ByteBuffer.allocate(BYTES * entries.size());
        for (AbortEntry entry : entries) {
            out.putShort(VERSION)
                    .putLong(entry.producerId)
                    .putLong(entry.firstOffset)
                    .putLong(entry.markerOffset)
                    .putLong(entry.lastStableOffset);
        }
        return out.flip();
    }
}
