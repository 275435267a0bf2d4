package io.tideline.coordinator.group;

import static io.tideline.testing.ApiAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.group.classic.ClassicSettings;
import io.tideline.coordinator.group.consumer.ConsumerGroup;
import io.tideline.coordinator.group.consumer.ConsumerGroupHeartbeat;
import io.tideline.coordinator.group.consumer.ConsumerPolicy;
import io.tideline.coordinator.group.consumer.MigrationPolicy;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LongGroupIdTest {
    private static final String ID = "g".repeat(32_000);
    private static final OffsetCommit COMMIT = new OffsetCommit(new PartitionName("orders", 0), 1, "");

    private final GroupShardRig rig = new GroupShardRig(ConsumerGroup.protocol(
            new ConsumerPolicy(45_000, 5_000, 10_000),
            MigrationPolicy.BIDIRECTIONAL,
            new ClassicSettings(0, 1, 60_000, 10),
            new GroupMemory(256 << 10)));

    @Test
    void aCommitIsRefusedBeforeTheIdIsRepeatedForEveryOffset() {
        assertFailsWith(
                ErrorCode.COMMIT_TOO_LARGE,
                () -> rig.offsets().commit(ID, MemberIdentity.OUTSIDER, Collections.nCopies(1_000_000, COMMIT)));
    }

    @Test
    void theIdCountsForEachMember() {
        assertFailsWith(ErrorCode.GROUP_FULL, () -> IntStream.range(0, 10).forEach(n -> join(ID, "member" + n)));
    }

    @Test
    void emptyGroupsCannotFillTheHeapWithTheirIdsAndGiveTheMemoryBack() {
        assertFailsWith(
                ErrorCode.GROUP_FULL,
                () -> IntStream.range(0, 1_000).forEach(n -> {
                    join(ID + n, "member");
                    ConsumerGroup.in(rig.table, ID + n).leave("member", null);
                }));
        rig.offsets().commit(ID + 0, MemberIdentity.OUTSIDER, List.of(COMMIT));

        rig.table.list().forEach(group -> rig.table.delete(group.id()));

        assertThat(rig.offsetMemory.usedBytes()).isZero();
    }

    private void join(String group, String member) {
        var update = new ConsumerGroupHeartbeat.Update(null, null, "client", "/host", List.of(), null, 1, null, 0);
        rig.join(group, member, update);
    }
}
