package io.tideline.server.kafka.wire;

import io.netty.buffer.ByteBuf;
import io.tideline.log.read.LogSlice;
import java.io.IOException;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.apache.kafka.common.record.internal.RecordsSend;

/** The records of a fetch response, for batches that are still in their segment file. */
final class SliceRecords implements BaseRecords {
    private final LogSlice slice;
    private boolean handedOver;

    SliceRecords(LogSlice slice) {
        this.slice = slice;
    }

    @Override
    public int sizeInBytes() {
        return slice.sizeInBytes();
    }

    @Override
    public RecordsSend<? extends BaseRecords> toSend() {
        throw new UnsupportedOperationException("Only a ReplyWriter can send these records");
    }

    void copyTo(ByteBuf target) throws IOException {
        target.ensureWritable(sizeInBytes());
        slice.readInto(target.nioBuffer(target.writerIndex(), sizeInBytes()));
        target.writerIndex(target.writerIndex() + sizeInBytes());
    }

    /** Passes the slice to the caller, who must close it. */
    LogSlice handOver() {
        handedOver = true;
        return slice;
    }

    void release() {
        if (!handedOver) {
            slice.close();
        }
    }
}
