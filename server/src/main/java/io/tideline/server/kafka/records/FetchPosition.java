package io.tideline.server.kafka.records;

import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData;

/** Where a consumer reads one partition, and what it was last told about it. */
final class FetchPosition {
    /** Before Fetch v13 the id is zero, and from then on the name is empty. */
    record Key(String topic, Uuid topicId, int partition) {}

    private static final long NEVER_TOLD = Long.MIN_VALUE;

    private final Key key;
    private FetchRequestData.FetchPartition asked;
    private long toldHighWatermark = NEVER_TOLD;
    private long toldStableOffset = NEVER_TOLD;
    private long toldStartOffset = NEVER_TOLD;

    FetchPosition(Key key, FetchRequestData.FetchPartition asked) {
        this.key = key;
        this.asked = asked;
    }

    Key key() {
        return key;
    }

    FetchRequestData.FetchPartition asked() {
        return asked;
    }

    void moveTo(FetchRequestData.FetchPartition next) {
        asked = next;
    }

    /** @return whether these offsets are news to the consumer */
    boolean tell(long startOffset, long highWatermark, long stableOffset) {
        boolean news = startOffset != toldStartOffset
                || highWatermark != toldHighWatermark
                || stableOffset != toldStableOffset;
        toldStableOffset = stableOffset;
        toldStartOffset = startOffset;
        toldHighWatermark = highWatermark;
        return news;
    }
}
