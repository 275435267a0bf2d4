package io.tideline.log.format;

import io.tideline.log.disk.Disk;
import io.tideline.log.disk.DiskFile;
import io.tideline.record.BatchView;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Objects;

/**
 * The reader of a {@code .gapindex} file, which has the base offset of each batch that borders on a gap in a closed
 * segment. A batch's checksum leaves its base offset out, and next to a gap its neighbours cannot show that the offset
 * is corrupt.
 *
 * <pre>
 * header: version (int32), size of the segment (int32)
 * entry:  position (int32), base offset less the segment's (int32), hash (int32)
 * </pre>
 *
 * <p>The hash covers the other two fields and the batch's checksum. An entry that is corrupt, or is left from a segment
 * that another program has rewritten, therefore matches no batch and marks none as corrupt. For one thread.
 */
public final class GapIndex {
    static final int VERSION = 1;
    static final int HEADER_BYTES = 8;
    static final int ENTRY_BYTES = 12;

    private static final int RELATIVE_OFFSET = 4;
    private static final int HASH = 8;
    private static final int WINDOW_ENTRIES = 1024;

    private final Disk disk;
    private final Path file;
    private final BatchScanner.Extent segment;

    /** The entries for the positions from {@link #coveredFrom} to below {@link #coveredTo}. */
    private ByteBuffer window = ByteBuffer.allocate(0);

    private long coveredFrom;
    private long coveredTo;

    /** Reads nothing yet, and holds no file open between calls. */
    public GapIndex(Disk disk, Path file, BatchScanner.Extent segment) {
        this.disk = disk;
        this.file = file;
        this.segment = segment;
    }

    /**
     * Whether the file exists and was written for a segment of this size.
     *
     * @throws CorruptLogException if it has another version
     */
    public boolean isCurrent() throws IOException {
        try (DiskFile in = disk.open(file, Disk.Mode.READ)) {
            int version = intAt(in, 0);
            if (version != VERSION) {
                throw new CorruptLogException(Corruption.at(
                        file, 0, "it has version %d, and this release reads only %d".formatted(version, VERSION)));
            }
            return isCurrent(in);
        } catch (NoSuchFileException | EOFException absent) {
            return false;
        }
    }

    /** Whether this batch had another base offset when the file was written. */
    public boolean contradicts(long position, BatchView batch) throws IOException {
        if (position < coveredFrom || position >= coveredTo) {
            loadFrom(position);
        }
        int count = window.limit() / ENTRY_BYTES;
        int at = ENTRY_BYTES * (int) countBelow(position, count, entry -> window.getInt((int) entry * ENTRY_BYTES));
        if (at == window.limit() || window.getInt(at) != position) {
            return false;
        }
        int relativeOffset = window.getInt(at + RELATIVE_OFFSET);
        return window.getInt(at + HASH) == entryHash((int) position, relativeOffset, batch.checksum())
                && segment.baseOffset() + relativeOffset != batch.baseOffset();
    }

    static int entryHash(int position, int relativeOffset, int batchChecksum) {
        return Objects.hash(position, relativeOffset, batchChecksum);
    }

    private void loadFrom(long position) throws IOException {
        window = ByteBuffer.allocate(0);
        coveredFrom = position;
        coveredTo = Long.MAX_VALUE;
        try (DiskFile in = disk.open(file, Disk.Mode.READ)) {
            if (isCurrent(in)) {
                long count = (in.size() - HEADER_BYTES) / ENTRY_BYTES;
                long first = countBelow(position, count, entry -> intAt(in, HEADER_BYTES + entry * ENTRY_BYTES));
                int taken = (int) Math.min(WINDOW_ENTRIES, count - first);
                ByteBuffer entries = ByteBuffer.allocate(taken * ENTRY_BYTES);
                in.read(entries, HEADER_BYTES + first * ENTRY_BYTES);
                window = entries.clear();
                if (first + taken < count) {
                    coveredTo = window.getInt(window.limit() - ENTRY_BYTES) + 1L;
                }
            }
        } catch (NoSuchFileException | EOFException replacedOrCutShort) {
            // The cleaner or retention has removed the segment meanwhile, or else the scrubber will rewrite the file.
            coveredFrom = 0;
        }
    }

    private boolean isCurrent(DiskFile in) throws IOException {
        return intAt(in, 0) == VERSION && intAt(in, Integer.BYTES) == segment.sizeInBytes();
    }

    private interface Positions {
        int of(long entry) throws IOException;
    }

    private static long countBelow(long position, long count, Positions positions) throws IOException {
        long low = 0;
        for (long high = count; low < high; ) {
            long middle = (low + high) >>> 1;
            if (positions.of(middle) < position) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private static int intAt(DiskFile in, long at) throws IOException {
        ByteBuffer field = ByteBuffer.allocate(Integer.BYTES);
        in.read(field, at);
        return field.getInt(0);
    }
}
