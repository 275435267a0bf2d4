package io.tideline.sim;

import static io.tideline.coordinator.transaction.TransactionVersion.V1;
import static io.tideline.coordinator.transaction.TransactionVersion.V2;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.group.FetchedOffsets;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.OffsetCommit;
import io.tideline.server.group.GroupOperations;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** G3. */
class TransactionalOffsetsTest extends TransactionStory {
    private static final String GROUP = "billing";

    private final SimPartition offsets = cluster.createPartition("__consumer_offsets", COMPACTED, b, a);

    @Test
    void offsetIsUnstableUntilItsMarkerIsCommitted() {
        commitPlainly(3);
        SimTransactor producer = init(V2);
        commitIn(producer, 7).result();
        x.mute(b);
        commit(producer);
        cluster.runFor(100);

        assertThat(fetch().unstable()).containsExactly(orders.name());
        assertThat(committed()).isEqualTo(3);

        offsets.moveLeaderTo(a);

        assertThat(fetch().unstable()).isEmpty();
        assertThat(committed()).isEqualTo(7);
    }

    @Test
    void abortedOffsetNeverCountsAndCannotBeSentLate() {
        commitPlainly(3);
        SimTransactor producer = init(V2);
        commitIn(producer, 7).result();
        offsets.moveLeaderTo(a);
        assertThat(fetch().unstable()).containsExactly(orders.name());
        abort(producer);
        cluster.runFor(100);

        assertRefused(commitIn(producer, 8), ErrorCode.STALE_PRODUCER_EPOCH);
        assertThat(fetch().unstable()).isEmpty();
        assertThat(committed()).isEqualTo(3);
    }

    @Test
    void laterRecordWinsLiveAndOnReplay() {
        SimTransactor producer = init(V2);
        commitIn(producer, 7).result();
        commitPlainly(5);
        commit(producer);
        cluster.runFor(100);
        assertThat(committed()).isEqualTo(5);

        offsets.moveLeaderTo(a);

        assertThat(committed()).isEqualTo(5);
    }

    @Test
    void olderProtocolMustAddTheGroupFirst() {
        SimTransactor producer = init(V1);
        assertRefused(commitIn(producer, 6), ErrorCode.TRANSACTION_ABORTABLE);

        for (long offset : List.of(7, 8)) {
            add(producer, offsets);
            commitIn(producer, offset).result();
            commit(producer);
        }
        cluster.runFor(100);

        assertThat(committed()).isEqualTo(8);
    }

    private Outcome<String> commitIn(SimTransactor producer, long offset) {
        return cluster.ask(reply -> producer.commitOffset(offsets.leader(), GROUP, orders.name(), offset, reply));
    }

    private void commitPlainly(long offset) {
        List<OffsetCommit> commits = List.of(new OffsetCommit(orders.name(), offset, ""));
        cluster.<String>ask(reply -> groups().commit(GROUP, MemberIdentity.OUTSIDER, commits, reply))
                .result();
    }

    private long committed() {
        return fetch().offsets().get(orders.name()).offset();
    }

    private FetchedOffsets fetch() {
        return cluster.<FetchedOffsets>ask(reply ->
                        groups().fetch(GROUP, MemberIdentity.OUTSIDER, Optional.of(List.of(orders.name())), reply))
                .result();
    }

    private GroupOperations groups() {
        return offsets.leader().core().groups();
    }
}
