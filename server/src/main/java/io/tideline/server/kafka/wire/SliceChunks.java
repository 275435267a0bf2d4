package io.tideline.server.kafka.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.stream.ChunkedInput;
import io.tideline.log.read.LogSlice;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A log slice that is sent through TLS, where {@code sendfile} cannot be used. Chunks are read as the socket drains.
 */
final class SliceChunks implements ChunkedInput<ByteBuf> {
    private static final int CHUNK_BYTES = 64 << 10;

    private final LogSlice slice;
    private int sent;

    SliceChunks(LogSlice slice) {
        this.slice = slice;
    }

    @Override
    public @Nullable ByteBuf readChunk(ByteBufAllocator buffers) throws IOException {
        if (isEndOfInput()) {
            return null;
        }
        int size = Math.min(CHUNK_BYTES, slice.sizeInBytes() - sent);
        ByteBuf chunk = buffers.directBuffer(size, size);
        try {
            slice.readPart(sent, chunk.nioBuffer(0, size));
        } catch (IOException | RuntimeException e) {
            chunk.release();
            throw e;
        }
        sent += size;
        return chunk.writerIndex(size);
    }

    @Override
    @SuppressWarnings("deprecation") // Netty still requires it.
    public @Nullable ByteBuf readChunk(ChannelHandlerContext context) throws IOException {
        return readChunk(context.alloc());
    }

    @Override
    public boolean isEndOfInput() {
        return sent == slice.sizeInBytes();
    }

    @Override
    public long length() {
        return slice.sizeInBytes();
    }

    @Override
    public long progress() {
        return sent;
    }

    @Override
    public void close() {
        slice.close();
    }
}
