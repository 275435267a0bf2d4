package io.tideline.record;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.testing.TestBatches;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BatchCodecTest {
    @ParameterizedTest
    @EnumSource
    void everyFieldSurvivesEachCodec(Compression compression) {
        byte[] large = new byte[200_000];
        new Random(1).nextBytes(large);
        var headers = List.of(RecordHeader.of("é", new byte[] {1}), RecordHeader.of("é", null));
        ByteBuffer built = new BatchBuilder(ByteBuffer.allocateDirect(100))
                .append(5_000, null, large, headers)
                .append(10, new byte[0], null, List.of())
                .build(compression);
        ByteBuffer direct = ByteBuffer.allocateDirect(built.remaining() + 3).position(3);
        direct.put(built).position(3);

        BatchValidator.validate(direct, Integer.MAX_VALUE);
        BatchView batch = BatchView.of(direct);
        batch.stamp(40, 2);

        assertThat(batch.compression()).isEqualTo(compression);
        assertThat(batch.hasValidChecksum()).isTrue();
        RecordCursor records = RecordCursor.over(batch);
        assertThat(records.next()).isTrue();
        assertThat(records.key()).isNull();
        assertThat(records.valueBytes()).isEqualTo(large);
        assertThat(records.headers()).isEqualTo(headers);
        assertThat(records.next()).isTrue();
        assertThat(records.offset()).isEqualTo(41);
        assertThat(records.timestamp()).isEqualTo(10);
        assertThat(records.keyBytes()).isEmpty();
        assertThat(records.value()).isNull();
        assertThat(records.next()).isFalse();
    }

    @Test
    void aBuilderKnowsItsSizeToTheByte() {
        byte[] value = new byte[100];
        var builder = new BatchBuilder(0).append(7, null, value, List.of());
        int one = builder.sizeInBytes();
        int two = 2 * one - BatchView.HEADER_BYTES;

        assertThat(one).isEqualTo(BatchBuilder.sizeOfBatchWith(null, value, List.of()));
        assertThat(builder.hasRoomFor(7, null, value, List.of(), two)).isTrue();
        assertThat(builder.hasRoomFor(7, null, value, List.of(), two - 1)).isFalse();
    }

    @Test
    void aRetryCanBeGivenANewSequence() {
        ByteBuffer bytes = TestBatches.idempotent(1, 0, 5, "a", "b");
        BatchView batch = BatchView.of(bytes);

        batch.setProducer(9, 1, Integer.MAX_VALUE);

        assertThat(batch.lastSequence()).isZero();
        assertThat(TestBatches.values(bytes)).containsExactly("a", "b");
    }

    @Test
    void logAppendTimeOverridesEveryRecordsOwn() {
        BatchView batch = BatchView.of(TestBatches.of("a"));

        batch.setLogAppendTime(42);

        RecordCursor records = RecordCursor.over(batch);
        assertThat(records.next()).isTrue();
        assertThat(records.timestamp()).isEqualTo(42);
        assertThat(batch.hasValidChecksum()).isTrue();
    }
}
