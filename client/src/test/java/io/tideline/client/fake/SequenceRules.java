package io.tideline.client.fake;

import io.tideline.model.ApiException;
import io.tideline.record.BatchView;
import io.tideline.v1.ErrorCode;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/** What records.proto says a partition does with producer ids, epochs and sequences. */
public final class SequenceRules {
    private record Remembered(int sequence, int records, long offset) {}

    private record State(int epoch, Deque<Remembered> lastFive) {}

    private final Map<Long, State> producers = new HashMap<>();

    /** Returns {@code endOffset} if the batch is new, or the offset that it got before. */
    public long admit(long producerId, int epoch, int sequence, int records, long endOffset) {
        State state = producers.get(producerId);
        if (state != null && epoch < state.epoch) {
            throw new ApiException(ErrorCode.STALE_PRODUCER_EPOCH, "Stale epoch.");
        }
        int expected = state == null && endOffset > 0 ? sequence : 0;
        if (state != null && epoch == state.epoch) {
            for (Remembered batch : state.lastFive) {
                if (batch.sequence == sequence) {
                    return batch.offset;
                }
                expected = BatchView.sequenceAfter(batch.sequence, batch.records);
            }
        }
        if (sequence != expected) {
            throw new ApiException(ErrorCode.OUT_OF_ORDER_SEQUENCE, "Expected sequence " + expected + ".");
        }
        if (state == null || epoch > state.epoch) {
            state = new State(epoch, new ArrayDeque<>());
            producers.put(producerId, state);
        }
        state.lastFive.add(new Remembered(sequence, records, endOffset));
        if (state.lastFive.size() > 5) {
            state.lastFive.remove();
        }
        return endOffset;
    }
}
