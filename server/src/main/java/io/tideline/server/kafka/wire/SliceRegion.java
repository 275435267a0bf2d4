package io.tideline.server.kafka.wire;

import io.netty.channel.DefaultFileRegion;
import io.tideline.log.read.LogSlice;
import java.io.IOException;
import java.nio.channels.WritableByteChannel;

/**
 * A log slice that is sent to a socket without a copy. It must extend {@link DefaultFileRegion}: Netty's epoll
 * transport calls {@code sendfile} for that class alone, and copies any other region through the heap.
 */
final class SliceRegion extends DefaultFileRegion {
    private final LogSlice slice;
    private long sentThroughNio;

    SliceRegion(LogSlice slice, LogSlice.Place place) {
        super(place.file(), place.position(), slice.sizeInBytes());
        this.slice = slice;
    }

    /** The epoll transport calls this before each {@code sendfile}, and closes the connection if it throws. */
    @Override
    public void open() throws IOException {
        slice.checkNotTruncated();
    }

    @Override
    public long transferTo(WritableByteChannel target, long from) throws IOException {
        long sent = slice.transferTo(target, from);
        sentThroughNio += sent;
        return sent;
    }

    @Override
    public long transferred() {
        return super.transferred() + sentThroughNio;
    }

    /** Closes only the slice. The file belongs to the log, and stays open. */
    @Override
    protected void deallocate() {
        slice.close();
    }
}
