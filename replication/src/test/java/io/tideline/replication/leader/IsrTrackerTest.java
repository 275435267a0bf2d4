package io.tideline.replication.leader;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.internal.Position;
import io.tideline.model.Address;
import io.tideline.replication.state.CopyState;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.LiveBrokers;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.Peer;
import io.tideline.replication.state.StateProposal.AlterIsr;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Broker 1 leads brokers 2 and 3 from offset 10 on, with a min ISR of 2. Broker 3 is the one that is judged. */
class IsrTrackerTest {
    private static final long EPOCH_START = 10;
    private static final long LAG_LIMIT_MS = 10_000;
    private static final long BROKER_EPOCH = 7;
    private static final AlterIsr DROP = new AlterIsr(Map.of(), Set.of(3));

    private IsrTracker tracker = leading(Set.of(1, 2, 3));
    private long leaderEnd = 20;

    @ParameterizedTest
    @CsvSource(textBlock = """
            # stored by 1, 2 and 3, committed
            20, 20, 20, 20
            20, 15, 12, 12
            11, 20, 20, 11
            """)
    void theHighWatermarkIsTheLowestOffsetInTheIsr(long leader, long second, long third, long committed) {
        report(2, at(second));
        report(3, at(third));

        assertThat(tracker.committedEnd(leader)).isEqualTo(committed);
    }

    @Test
    void nothingCommitsBeforeEveryMemberHasReportedNorBelowMinIsr() {
        report(2, at(20));

        assertThat(tracker.committedEnd(20)).isZero();
        assertThat(leading(Set.of(1)).committedEnd(20)).isZero();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(textBlock = """
            # case,                          stored, fsynced, HW, broker epoch, joins
            caught up,                       15,     15,      15, 7,            true
            below the high watermark,        14,     14,      15, 7,            false
            below the start of the epoch,    9,      9,       5,  7,            false
            not fsynced,                     15,     14,      15, 7,            false
            fetched before it last started,  15,     15,      15, 6,            false
            """)
    void whoMayJoin(String name, long stored, long fsynced, long highWatermark, long brokerEpoch, boolean joins) {
        tracker = leading(Set.of(1, 2));
        tracker.onSubscribed(3, brokerEpoch);
        report(3, at(stored).setFlushedOffset(fsynced));

        assertThat(propose(highWatermark, true))
                .isEqualTo(joins ? Optional.of(new AlterIsr(Map.of(3, BROKER_EPOCH), Set.of())) : Optional.empty());
    }

    @Test
    void aJoiningFollowerCountsFromTheProposalUntilTheControllerRefusesIt() {
        tracker = leading(Set.of(1, 2));
        report(2, at(20));
        report(3, at(15));
        assertThat(tracker.committedEnd(20)).isEqualTo(20);

        assertThat(propose(15, true)).isPresent();
        assertThat(tracker.committedEnd(20)).isEqualTo(15);

        tracker.onState(state(1, Set.of(1, 2)));
        assertThat(tracker.committedEnd(20)).isEqualTo(20);
    }

    @Test
    void anAbsentFollowerIsDroppedButCountsUntilTheControllerHasStoredThat() {
        report(3, at(15));
        tracker.onUnsubscribed(3, 2_500);

        assertThat(after(499)).isEmpty();
        assertThat(after(1)).contains(DROP);
        assertThat(after(1)).as("one proposal at a time").isEmpty();
        assertThat(tracker.committedEnd(20)).isEqualTo(15);

        tracker.onState(state(1, Set.of(1, 2)));
        assertThat(tracker.committedEnd(20)).isEqualTo(20);
    }

    @Test
    void aFollowerLagsOnlyIfItFailsToReachWhereTheEndWas() {
        for (int round = 0; round < 5; round++) {
            leaderEnd += 10;
            report(3, at(leaderEnd - 10));
            assertThat(after(LAG_LIMIT_MS - 1)).isEmpty();
        }

        report(3, at(leaderEnd - 1));

        assertThat(after(1)).contains(DROP);
    }

    @Test
    void waitingForTheLeadersDiskIsNotLag() {
        report(3, at(15));

        tracker.onTick(LAG_LIMIT_MS, leaderEnd, broker -> true);

        assertThat(after(1)).isEmpty();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(textBlock = """
            # after 200 bytes at offset 15, offset, bytes, stays
            more of the same batch,         15,     300,   true
            nothing new,                    15,     200,   false
            the batch begins again,         15,     100,   false
            a second large batch,           16,     300,   false
            """)
    void progressInOneLargeBatchIsNotLag(String name, long offset, int bytes, boolean stays) {
        report(3, at(15));
        assertThat(after(LAG_LIMIT_MS - 1)).isEmpty();
        report(3, at(15).setReceivedBytes(200));
        assertThat(after(LAG_LIMIT_MS - 1)).isEmpty();

        report(3, at(offset).setReceivedBytes(bytes));

        assertThat(after(1)).isEqualTo(stays ? Optional.empty() : Optional.of(DROP));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(textBlock = """
            # case,                             1 can write, 2 can, 3 can, 3 is at, leaves
            a full follower,                    true,        true,  false, 20,      3
            a full leader,                      false,       true,  true,  20,      1
            a full leader that is ahead,        false,       true,  true,  19,
            too few with room,                  false,       true,  false, 20,
            too few with room and 3 is behind,  false,       true,  false, 19,      3
            """)
    void whoLeavesForAFullDisk(String name, boolean first, boolean second, boolean third, long offset, Integer leaves) {
        report(2, at(20).setCannotWrite(!second));
        report(3, at(offset).setCannotWrite(!third));

        assertThat(propose(offset, first))
                .isEqualTo(Optional.ofNullable(leaves).map(broker -> new AlterIsr(Map.of(), Set.of(broker))));
    }

    /** Lets time pass, with broker 2 fully caught up. */
    private Optional<AlterIsr> after(long ms) {
        report(2, at(leaderEnd));
        tracker.onTick(ms, leaderEnd, broker -> false);
        return propose(EPOCH_START, true);
    }

    private Optional<AlterIsr> propose(long highWatermark, boolean leaderCanWrite) {
        var liveBrokers = new LiveBrokers("cluster", FeatureLevel.LATEST, BROKER_EPOCH, Map.of(2, peer(2), 3, peer(3)));
        return tracker.propose(0, highWatermark, leaderEnd, leaderCanWrite, liveBrokers);
    }

    private void report(int broker, Position.Builder position) {
        tracker.onPosition(broker, position.build(), leaderEnd);
    }

    private static Position.Builder at(long offset) {
        return Position.newBuilder()
                .setEndOffset(offset)
                .setStoredOffset(offset)
                .setFlushedOffset(offset);
    }

    private static Peer peer(int id) {
        return new Peer(id, BROKER_EPOCH, new Address("broker" + id, 9192), true);
    }

    private static IsrTracker leading(Set<Integer> isr) {
        var tracker = new IsrTracker(1, state(0, isr), EPOCH_START, LAG_LIMIT_MS);
        tracker.onSubscribed(2, BROKER_EPOCH);
        tracker.onSubscribed(3, BROKER_EPOCH);
        return tracker;
    }

    private static PartitionState state(int version, Set<Integer> isr) {
        return new PartitionState(
                version,
                List.of(1, 2, 3),
                OptionalInt.of(1),
                0,
                isr,
                Set.of(),
                Set.of(),
                Map.of(),
                Map.of(),
                2,
                OptionalInt.empty(),
                Optional.empty(),
                Optional.empty(),
                Set.of(),
                CopyState.NONE);
    }
}
