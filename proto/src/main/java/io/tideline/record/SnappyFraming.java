package io.tideline.record;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.xerial.snappy.Snappy;

/**
 * Snappy as Kafka's clients frame it: Java writes a header and length-prefixed blocks, librdkafka one bare block. We
 * walk the blocks ourselves because the library's stream allocates whatever size a block claims.
 */
final class SnappyFraming {
    private static final byte[] HEADER = {(byte) 0x82, 'S', 'N', 'A', 'P', 'P', 'Y', 0, 0, 0, 0, 1, 0, 0, 0, 1};
    private static final int MAGIC_BYTES = 8;
    private static final int BLOCK_BYTES = 32 << 10;
    /** The format's densest element makes 64 bytes out of 3. */
    private static final int MAX_RATIO = 22;

    private SnappyFraming() {}

    static void compress(byte[] bytes, int from, int length, ByteSink out) throws IOException {
        out.write(HEADER, 0, HEADER.length);
        for (int done = 0; done < length; done += BLOCK_BYTES) {
            int block = Math.min(BLOCK_BYTES, length - done);
            byte[] target = out.reserve(Integer.BYTES + Snappy.maxCompressedLength(block));
            int packed = Snappy.compress(bytes, from + done, block, target, out.size() + Integer.BYTES);
            ByteBuffer.wrap(target).putInt(out.size(), packed);
            out.advance(Integer.BYTES + packed);
        }
    }

    static void inflate(byte[] bytes, int from, int length, ByteSink out) throws IOException {
        int end = from + length;
        if (!hasHeader(bytes, from, end)) {
            inflateBlock(bytes, from, length, out);
            return;
        }
        ByteBuffer in = ByteBuffer.wrap(bytes, from, length);
        while (in.hasRemaining()) {
            if (hasHeader(bytes, in.position(), end)) {
                in.position(in.position() + HEADER.length);
                continue;
            }
            int block = in.getInt();
            if (block < 0 || block > in.remaining()) {
                throw new IOException("a block runs past the end of the batch");
            }
            inflateBlock(bytes, in.position(), block, out);
            in.position(in.position() + block);
        }
    }

    private static boolean hasHeader(byte[] bytes, int from, int end) {
        return end - from >= HEADER.length && Arrays.equals(bytes, from, from + MAGIC_BYTES, HEADER, 0, MAGIC_BYTES);
    }

    private static void inflateBlock(byte[] bytes, int from, int length, ByteSink out) throws IOException {
        int claimed = Snappy.uncompressedLength(bytes, from, length);
        if (claimed < 0 || claimed > (long) length * MAX_RATIO) {
            throw new IOException("a block of " + length + " bytes cannot hold the size that it claims");
        }
        byte[] target = out.reserve(claimed);
        out.advance(Snappy.uncompress(bytes, from, length, target, out.size()));
    }
}
