package io.tideline.chaos.review;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.group.offsets.OffsetRecord;
import io.tideline.coordinator.group.offsets.StoredOffset;
import io.tideline.coordinator.runtime.CoordinatorRecord;
import io.tideline.coordinator.runtime.FieldWriter;
import io.tideline.model.PartitionName;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class GroupReviewTest {
    private final GroupReview group = new GroupReview("g");

    @Test
    void aLowerCommitIsFound() {
        rebalanceTo("member");
        commit(0, 10);
        commit(0, 7);
        commit(0, 8);

        assertThat(group.warning().orElseThrow().examples()).containsExactly("t-0 from 10 to 7, at 0:01.0");
        assertThat(group.commits().total()).isEqualTo(3);
        assertThat(group.rebalances().total()).isOne();
    }

    @Test
    void aConsumerThatNeverJoinsIsCheckedToo() {
        commit(0, 10);
        commit(0, 7);

        assertThat(group.warning()).isPresent();
    }

    @Test
    void aRepeatAnotherPartitionAndAFreshStartAreNoMistakes() {
        commit(0, 10);
        commit(0, 10);
        commit(1, 5);
        add(OffsetRecord.deletionOf("g", new PartitionName("t", 0)));
        commit(0, 1);

        assertThat(group.warning()).isEmpty();
    }

    @Test
    void aResetOfAGroupThatAllHaveLeftIsNoMistake() {
        rebalanceTo("member");
        commit(0, 10);
        rebalanceTo();
        commit(0, 0);
        rebalanceTo("member");
        commit(0, 3);

        assertThat(group.warning()).isEmpty();
    }

    private void commit(int partition, long offset) {
        add(OffsetRecord.of(
                "g",
                new PartitionName("t", partition),
                new StoredOffset(offset, OptionalInt.empty(), "", 0, OptionalLong.empty(), null, null)));
    }

    /** Adds a classic group's record, in its first version. */
    private void rebalanceTo(String... members) {
        FieldWriter value = FieldWriter.plain(0)
                .string("other")
                .int32(1)
                .string("range")
                .string("member")
                .array(
                        List.of(members),
                        (out, id) -> out.string(id)
                                .string("client")
                                .string("host")
                                .int32(1_000)
                                .bytes(ByteBuffer.allocate(0))
                                .bytes(ByteBuffer.allocate(0)));
        add(new CoordinatorRecord(FieldWriter.plain(2).string("g").toBytes(), value.toBytes()));
    }

    private void add(CoordinatorRecord record) {
        assertThat(GroupReview.groupOf(ByteBuffer.wrap(record.key()))).isEqualTo("g");
        group.add(
                ByteBuffer.wrap(record.key()), record.value() == null ? null : ByteBuffer.wrap(record.value()), 1_000);
    }
}
