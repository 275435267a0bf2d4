package io.tideline.client.internal.consumer;

import io.tideline.model.PartitionName;
import io.tideline.record.RecordCursor;
import java.util.function.Function;

/** Makes the caller's own kind of record. It must copy what it needs: the cursor's memory is borrowed. */
public interface Decoder<T> {
    /** Asked once for each assigned partition. */
    Function<RecordCursor, T> forPartition(PartitionName partition);
}
