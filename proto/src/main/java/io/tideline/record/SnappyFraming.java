package io.tideline.record;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import org.xerial.snappy.Snappy;

/**
 * Snappy as Kafka's clients frame it: Java writes a header and length-prefixed blocks, librdkafka one bare block. We
 * walk the blocks ourselves because the library's stream allocates whatever size a block claims.
 */
final class SnappyFraming {
    private static final byte[] HEADER = {(byte) 0x82, 'S', 'N', 'A', 'P', 'P', 'Y', 0, 0, 0, 0, 1, 0, 0, 0, 1};
    private static final long MAGIC = ByteBuffer.wrap(HEADER).getLong();
    private static final int BLOCK_BYTES = 32 << 10;
    /** The library inflates a block whole. A larger one than this goes to {@link SnappyBlockStream}, which is slower. */
    private static final int MAX_WHOLE_BLOCK_BYTES = 2 << 20;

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

    static InputStream inflating(ByteBuffer packed) {
        return new Blocks(packed.slice());
    }

    private static final class Blocks extends InputStream {
        private final ByteBuffer in;
        private final boolean framed;
        private InputStream block = InputStream.nullInputStream();
        private byte[] packed = new byte[0];
        private byte[] inflated = new byte[0];

        Blocks(ByteBuffer in) {
            this.in = in;
            this.framed = isAtHeader();
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
        }

        @Override
        public int read(byte[] target, int from, int length) throws IOException {
            int count = block.read(target, from, length);
            while (count < 0 && in.hasRemaining()) {
                if (isAtHeader()) {
                    in.position(in.position() + HEADER.length);
                } else {
                    block.close();
                    block = open(nextBlock());
                    count = block.read(target, from, length);
                }
            }
            return count;
        }

        @Override
        public void close() throws IOException {
            block.close();
        }

        private boolean isAtHeader() {
            return in.remaining() >= HEADER.length && in.getLong(in.position()) == MAGIC;
        }

        private ByteBuffer nextBlock() throws IOException {
            int length = framed ? in.getInt() : in.remaining();
            if (length < 0 || length > in.remaining()) {
                throw new IOException("a block runs past the end of the batch");
            }
            in.position(in.position() + length);
            return in.slice(in.position() - length, length);
        }

        private InputStream open(ByteBuffer next) throws IOException {
            int length = next.remaining();
            long size = SnappyBlockStream.readSize(next.duplicate());
            if (Math.max(size, length) > MAX_WHOLE_BLOCK_BYTES) {
                return new SnappyBlockStream(next);
            }
            packed = packed.length < length ? new byte[length] : packed;
            inflated = inflated.length < size ? new byte[(int) size] : inflated;
            next.get(packed, 0, length);
            return new BufferInputStream(
                    ByteBuffer.wrap(inflated, 0, Snappy.uncompress(packed, 0, length, inflated, 0)));
        }
    }
}
