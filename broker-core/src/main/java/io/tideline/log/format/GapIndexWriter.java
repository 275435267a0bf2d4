package io.tideline.log.format;

import io.tideline.log.disk.DiskFile;
import io.tideline.record.BatchView;
import java.io.IOException;
import java.nio.ByteBuffer;

/** The writer of a {@link GapIndex}, which reads the headers of a closed segment in constant memory. */
public final class GapIndexWriter {
    private static final int BUFFER_BYTES = 16 << 10;

    private record Entry(int position, int relativeOffset, int batchChecksum) {}

    private final DiskFile out;
    private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);
    private long writtenBytes;

    private GapIndexWriter(DiskFile out) {
        this.out = out;
    }

    /** Fills an empty file, and syncs it. */
    public static void write(DiskFile out, BatchScanner.Extent segment, BatchScanner batches) throws IOException {
        var writer = new GapIndexWriter(out);
        writer.buffer.putInt(GapIndex.VERSION).putInt((int) segment.sizeInBytes());
        Entry unlistedPrevious = null;
        while (batches.next()) {
            BatchView batch = batches.header();
            var entry = new Entry(
                    (int) batches.position(), (int) (batch.baseOffset() - segment.baseOffset()), batch.checksum());
            if (batch.baseOffset() == batches.previousEndOffset()) {
                unlistedPrevious = entry;
                continue;
            }
            if (unlistedPrevious != null) {
                writer.add(unlistedPrevious);
                unlistedPrevious = null;
            }
            writer.add(entry);
        }
        writer.drain();
        out.sync();
    }

    private void add(Entry entry) throws IOException {
        if (buffer.remaining() < GapIndex.ENTRY_BYTES) {
            drain();
        }
        buffer.putInt(entry.position)
                .putInt(entry.relativeOffset)
                .putInt(GapIndex.entryHash(entry.position, entry.relativeOffset, entry.batchChecksum));
    }

    private void drain() throws IOException {
        int bytes = buffer.position();
        out.write(buffer.flip(), writtenBytes);
        writtenBytes += bytes;
        buffer.clear();
    }
}
