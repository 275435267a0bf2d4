package io.tideline.coordinator.group;

import static io.tideline.coordinator.group.ClassicMember.GROUP;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.group.CopiedOffset.SinceLastCopy;
import io.tideline.coordinator.group.offsets.StoredOffset;
import io.tideline.model.PartitionName;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CopiedOffsetTest {
    private static final PartitionName ORDERS = new PartitionName("orders", 0);

    private final GroupShardRig rig = ClassicGroupTest.rigWithDelay(0);

    @BeforeEach
    void mirrorOrders() {
        rig.mirror("orders", false);
    }

    @ParameterizedTest
    @CsvSource({
        "false, 200, UNCHANGED, 200",
        "false, 50, CHANGED, 50",
        "false, 50, UNKNOWN, 50",
        "false, 50, UNCHANGED, 100",
        "true, 200, UNKNOWN, 200",
        "true, 50, CHANGED, 50",
        "true, 50, UNKNOWN, 100",
        "true, 50, UNCHANGED, 100"
    })
    void offsetMovesBackOnlyIfItDidAtTheSource(boolean hadMembers, long copied, SinceLastCopy since, long expected) {
        copy(100, SinceLastCopy.UNKNOWN);
        if (hadMembers) {
            new ClassicMember(rig, null).join().sync();
            rig.runFor(2 * ClassicMember.SESSION_MS);
        }
        rig.failOver();

        copy(copied, since);

        assertThat(stored().offset()).isEqualTo(expected);
    }

    @Test
    void groupWithMembersHereIsNeverOverwritten() {
        copy(100, SinceLastCopy.UNKNOWN);
        new ClassicMember(rig, null).join().sync();

        copy(200, SinceLastCopy.CHANGED);

        assertThat(stored().offset()).isEqualTo(100);
    }

    @ParameterizedTest
    @CsvSource({"4000, 200", "6000, 100"})
    void repeatedCopyReplacesOnlyWhatWasCommittedBeforeTheFirst(long unchangedForMs, long expected) {
        rig.offsets().commit(GROUP, MemberIdentity.OUTSIDER, List.of(new OffsetCommit(ORDERS, 100, "")));
        rig.runFor(5_000);

        var repeated = new CopiedOffset(new OffsetCommit(ORDERS, 200, ""), SinceLastCopy.UNCHANGED, unchangedForMs);
        rig.offsets().commitCopies(GROUP, List.of(repeated));

        assertThat(stored().offset()).isEqualTo(expected);
    }

    @Test
    void promotedTopicTakesNoCopy() {
        copy(100, SinceLastCopy.UNKNOWN);
        rig.mirror("orders", true);

        copy(200, SinceLastCopy.CHANGED);

        assertThat(stored().offset()).isEqualTo(100);
    }

    @Test
    void epochAndMetadataFollowWhileTheOffsetStays() {
        copy(100, SinceLastCopy.UNKNOWN);
        var commit = new OffsetCommit(ORDERS, Optional.empty(), 100, OptionalInt.of(7), "later", OptionalLong.empty());

        rig.offsets().commitCopies(GROUP, List.of(new CopiedOffset(commit, SinceLastCopy.CHANGED, 0)));

        assertThat(stored().metadata()).isEqualTo("later");
        assertThat(stored().leaderEpoch()).hasValue(7);
    }

    private void copy(long offset, SinceLastCopy since) {
        rig.offsets().commitCopies(GROUP, List.of(new CopiedOffset(new OffsetCommit(ORDERS, offset, ""), since, 0)));
    }

    private StoredOffset stored() {
        return rig.offsets()
                .fetch(GROUP, MemberIdentity.OUTSIDER, Optional.empty())
                .offsets()
                .get(ORDERS);
    }
}
