package io.tideline.coordinator.group;

import static io.tideline.coordinator.group.ClassicMember.GROUP;
import static org.assertj.core.api.Assertions.assertThat;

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

    /** The coordinator changes after each step, so only what is stored can decide. */
    @ParameterizedTest
    @CsvSource({
        "copy 100; copy 200, 200",
        "copy 100; copy 50, 50",
        "copy 100; commit 150; copy 100, 150",
        "copy 100; commit 20; commit 30; copy 100, 30",
        "copy 100; commitWithRetention 20; copy 100, 20",
        "copy 100; begin 20; end; copy 100, 20",
        "copy 100; commit 150; copy 120, 120",
        "copy 100; commit 20; copy 120, 120",
        "copy 100; join; leave; copy 50, 50",
        "commit 20; copy 100, 100",
        "commit 150; copy 100; copy 100, 150",
        "commit 150; copy 100; copy 120, 120",
        "copy 100; join; copy 200, 100",
        "copy 100; join; copy 200; copy 200; leave; copy 200, 200",
        "copy 100; join; copy 200; leave; commit 20; copy 200, 20",
        "copy 100; commit 150; join; copy 120; leave; copy 120, 150",
        "copy 100; commit 20; join; copy 100; leave; copy 100, 20",
        "copy 100; begin 150; join; copy 120; end, 150"
    })
    void sideThatCommittedLastWins(String steps, long expected) {
        for (String step : steps.split("; ", -1)) {
            String[] words = step.split(" ", -1);
            long offset = words.length > 1 ? Long.parseLong(words[1]) : 0;
            switch (words[0]) {
                case "copy" -> copy(offset);
                case "commit" -> commit(offset, OptionalLong.empty());
                case "commitWithRetention" -> commit(offset, OptionalLong.of(60_000));
                case "begin" ->
                    rig.offsets()
                            .commitInTransaction(
                                    GROUP,
                                    MemberIdentity.OUTSIDER,
                                    List.of(new OffsetCommit(ORDERS, offset, "")),
                                    GroupShardRig.producerOf(7));
                case "end" -> rig.endTransaction(7, true);
                case "join" -> new ClassicMember(rig, null).join().sync();
                case "leave" -> rig.runFor(2 * ClassicMember.SESSION_MS);
                default -> throw new IllegalArgumentException(step);
            }
            rig.failOver();
        }

        assertThat(stored().offset()).isEqualTo(expected);
    }

    @Test
    void markedOffsetKeepsItsOwnRetention() {
        copy(100);
        commit(20, OptionalLong.of(60_000));

        assertThat(stored().expiresMs()).hasValue(rig.nowMs() + 60_000);
    }

    @Test
    void promotedTopicTakesNoCopyAndLosesItsMarks() {
        copy(100);
        rig.mirror("orders", true);

        copy(200);
        assertThat(stored().offset()).isEqualTo(100);

        commit(120, OptionalLong.empty());
        assertThat(stored().sourceMark()).isNull();
    }

    @Test
    void epochAndMetadataFollowWhileTheOffsetStays() {
        copy(100);
        var commit = new OffsetCommit(ORDERS, Optional.empty(), 100, OptionalInt.of(7), "later", OptionalLong.empty());

        rig.offsets().commitCopies(GROUP, List.of(commit));

        assertThat(stored().metadata()).isEqualTo("later");
        assertThat(stored().leaderEpoch()).hasValue(7);
    }

    private void copy(long offset) {
        rig.offsets().commitCopies(GROUP, List.of(new OffsetCommit(ORDERS, offset, "")));
    }

    private void commit(long offset, OptionalLong retentionMs) {
        var commit = new OffsetCommit(ORDERS, Optional.empty(), offset, OptionalInt.empty(), "", retentionMs);
        rig.offsets().commit(GROUP, MemberIdentity.OUTSIDER, List.of(commit));
    }

    private StoredOffset stored() {
        return rig.offsets()
                .fetch(GROUP, MemberIdentity.OUTSIDER, Optional.empty())
                .offsets()
                .get(ORDERS);
    }
}
