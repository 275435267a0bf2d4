package io.tideline.cli.records;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A reader that splits a stream at newlines, without decoding it, and hands over each line as soon as it is complete.
 *
 * <p>The first line shows how the text was saved. If it starts with a UTF-8 byte order mark, that is dropped. If it
 * ends in CRLF, so may every line. In any other stream a carriage return is data, and comes back out as it went in.
 */
final class LineReader {
    static final int MAX_LINE_BYTES = 64 << 20;

    private static final int INITIAL_BYTES = 256 << 10;
    private static final byte[] UTF8_MARK = {(byte) 0xEF, (byte) 0xBB, (byte) 0xBF};

    private final InputStream in;
    private final boolean raw;
    private byte[] buffer = new byte[INITIAL_BYTES];
    private int start;
    private int limit;
    private boolean ended;
    private boolean crlf;
    private long lineNumber;

    /** @param raw split at newlines and change nothing, whatever the first line shows */
    LineReader(InputStream in, boolean raw) {
        this.in = in;
        this.raw = raw;
    }

    /** The number, from 1, of the line that {@link #next} last returned or refused. */
    long lineNumber() {
        return lineNumber;
    }

    /** The next line without its ending, or null after the last. The last needs no ending. */
    byte @Nullable [] next() throws IOException, BadLineException {
        lineNumber++;
        int end = findLineEnd();
        boolean terminated = end < limit;
        if (lineNumber == 1 && !raw) {
            learnConventions(end);
        }
        if (start == limit) {
            return null;
        }
        boolean dropReturn = crlf && end > start && buffer[end - 1] == '\r';
        byte[] line = Arrays.copyOfRange(buffer, start, dropReturn ? end - 1 : end);
        start = terminated ? end + 1 : end;
        return line;
    }

    /** The index of the next newline, or {@code limit} if the stream ends first. */
    private int findLineEnd() throws IOException, BadLineException {
        int scanned = 0;
        while (true) {
            for (int i = start + scanned; i < limit; i++) {
                if (buffer[i] == '\n') {
                    return i;
                }
            }
            scanned = limit - start;
            if (ended) {
                return limit;
            }
            fill();
        }
    }

    private void fill() throws IOException, BadLineException {
        if (start > 0) {
            System.arraycopy(buffer, start, buffer, 0, limit - start);
            limit -= start;
            start = 0;
        }
        if (limit == buffer.length) {
            if (limit >= MAX_LINE_BYTES) {
                throw new BadLineException("is longer than %d MiB. Each line is one record, and must end in a newline."
                        .formatted(MAX_LINE_BYTES >> 20));
            }
            buffer = Arrays.copyOf(buffer, 2 * limit);
        }
        int read = in.read(buffer, limit, buffer.length - limit);
        ended = read < 0;
        limit += Math.max(0, read);
    }

    private void learnConventions(int firstLineEnd) throws BadLineException {
        if (isUtf16(firstLineEnd)) {
            throw new BadLineException("starts a UTF-16 file. Save it as UTF-8, or pipe it through"
                    + " 'iconv -f UTF-16 -t UTF-8'. To send these very bytes, give --raw.");
        }
        if (limit >= UTF8_MARK.length && Arrays.equals(buffer, 0, UTF8_MARK.length, UTF8_MARK, 0, UTF8_MARK.length)) {
            start = UTF8_MARK.length;
        }
        crlf = firstLineEnd < limit && firstLineEnd > start && buffer[firstLineEnd - 1] == '\r';
    }

    /** Binary data may start like a byte order mark, so the first line must also start or end like UTF-16 text. */
    private boolean isUtf16(int firstLineEnd) {
        boolean littleEndian = limit >= 4 && buffer[0] == (byte) 0xFF && buffer[1] == (byte) 0xFE;
        boolean bigEndian = limit >= 4 && buffer[0] == (byte) 0xFE && buffer[1] == (byte) 0xFF;
        return (littleEndian || bigEndian) && (isAsciiUnit(2, bigEndian) || isAsciiUnit(firstLineEnd & ~1, bigEndian));
    }

    private boolean isAsciiUnit(int at, boolean bigEndian) {
        if (at + 1 >= limit) {
            return false;
        }
        byte high = buffer[bigEndian ? at : at + 1];
        byte low = buffer[bigEndian ? at + 1 : at];
        return high == 0 && (low >= ' ' || low == '\n' || low == '\r' || low == '\t');
    }
}
