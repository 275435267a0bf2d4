package io.tideline.client.internal.producer;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.record.RecordHeader;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

class PendingRecordTest {
    @Test
    void detachedRecordSharesNoArrayWithTheCaller() {
        byte[] reused = {1};
        var record = new PendingRecord(
                OptionalInt.empty(), 0, reused, reused, List.of(RecordHeader.of(reused, reused)), null);

        PendingRecord detached = record.detached();
        reused[0] = 2;

        RecordHeader header = detached.headers().get(0);
        assertThat(List.of(detached.key(), detached.value(), header.keyBytes(), header.valueBytes()))
                .allSatisfy(bytes -> assertThat(bytes).containsExactly(1));
    }
}
