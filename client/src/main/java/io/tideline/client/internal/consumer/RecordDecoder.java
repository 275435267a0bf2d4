package io.tideline.client.internal.consumer;

import io.tideline.model.PartitionName;
import io.tideline.record.BatchView;
import io.tideline.record.RecordCursor;
import java.util.function.Function;

/** A factory for the caller's own record type. It must copy what it needs, because the cursor's memory is borrowed. */
public interface RecordDecoder<T> {
    /** Called once for each batch, so that its records can share what they have in common. */
    Function<RecordCursor, T> forBatch(PartitionName partition, BatchView batch);
}
