package io.tideline.coordinator.transaction;

import static io.tideline.coordinator.transaction.TransactionVersion.V1;
import static io.tideline.coordinator.transaction.TransactionVersion.V2;
import static io.tideline.testing.ApiAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** The rules about epochs and bad input. The simulator has the stories in which something fails. */
class TransactionCoordinatorTest {
    private static final String ID = "till";
    private static final int TIMEOUT_MS = 1_000;
    private static final int LONG_ID_CHARS = 32_000;
    private static final int LONG_IDS_THAT_FIT = (8 << 20) / LONG_ID_CHARS;
    private static final TransactionSettings SETTINGS = new TransactionSettings(5_000, 10_000, 100);
    private static final List<PartitionName> ORDERS = List.of(new PartitionName("orders", 0));

    private final List<MarkerChannel.Decision> decisions = new ArrayList<>();
    private final List<Runnable> unmarked = new ArrayList<>();
    private long nextProducerId = 100;
    private final MemoryCoordinatorLog coordinatorLog = new MemoryCoordinatorLog();
    private TransactionCoordinator coordinator = newCoordinator();

    @Test
    void lastEpochIsKeptForMarkersAndTheNewIdSurvivesFailover() {
        ProducerEpoch last = initUpToTheLastEpoch();
        open(last, V2);

        ProducerEpoch next = end(last, true, V2);
        coordinator = newCoordinator();

        assertThat(next).isEqualTo(new ProducerEpoch(101, 0));
        assertThat(decisions)
                .hasSize(2)
                .allMatch(decision -> decision.producer().equals(new ProducerEpoch(100, Short.MAX_VALUE)));
        assertThat(end(last, true, V2)).isEqualTo(next);
        finishMarkers();
        assertThat(end(last, true, V2)).isEqualTo(next);
        assertFailsWith(ErrorCode.STALE_PRODUCER_EPOCH, () -> open(last, V2));
        open(next, V2);
        assertThat(end(next, false, V2)).isEqualTo(new ProducerEpoch(101, 1));
    }

    @Test
    void timeoutInTheLastEpochLeavesANewIdToClaim() {
        ProducerEpoch last = initUpToTheLastEpoch();
        open(last, V2);
        coordinatorLog.runFor(TIMEOUT_MS);
        finishMarkers();

        assertThat(end(last, false, V2)).isEqualTo(new ProducerEpoch(101, 0));
    }

    @Test
    void initInTheLastEpochGivesANewIdAndCanBeRepeated() {
        ProducerEpoch last = initUpToTheLastEpoch();

        assertThat(reinit(last)).isEqualTo(new ProducerEpoch(101, 0)).isEqualTo(reinit(last));
    }

    @Test
    void onlyTheHolderOfAnEpochMayRaiseIt() {
        ProducerEpoch first = init();
        ProducerEpoch second = reinit(first);
        coordinator = newCoordinator();
        assertThat(reinit(first)).isEqualTo(second);

        open(second, V1);
        assertFailsWith(ErrorCode.PRODUCER_FENCED, () -> reinit(first));
        assertThat(coordinator.describe(ID).state()).isEqualTo(TransactionState.OPEN);

        end(second, true, V1);
        finishMarkers();
        init();
        assertFailsWith(ErrorCode.PRODUCER_FENCED, () -> reinit(second));
    }

    @Test
    void olderProtocolRecoversFromATimeoutByInit() {
        ProducerEpoch stalled = init();
        open(stalled, V1);
        coordinatorLog.runFor(TIMEOUT_MS);
        finishMarkers();

        assertFailsWith(ErrorCode.PRODUCER_FENCED, () -> end(stalled, true, V1));
        assertThat(reinit(stalled).epoch()).isEqualTo(1);
    }

    @Test
    void callsOutOfOrderChangeNothing() {
        assertFailsWith(ErrorCode.UNKNOWN_TRANSACTIONAL_ID, () -> end(new ProducerEpoch(100, 0), true, V2));
        ProducerEpoch first = init();
        assertFailsWith(ErrorCode.INVALID_TRANSACTION_STATE, () -> end(first, true, V2));
        assertFailsWith(ErrorCode.INVALID_TRANSACTION_STATE, () -> end(first, false, V1));
        open(first, V2);
        assertFailsWith(ErrorCode.UNKNOWN_TRANSACTIONAL_ID, () -> end(new ProducerEpoch(7, 0), true, V2));
        assertFailsWith(ErrorCode.PRODUCER_FENCED, () -> end(new ProducerEpoch(100, 1), true, V2));
        ProducerEpoch second = end(first, true, V2);
        assertFailsWith(ErrorCode.INVALID_TRANSACTION_STATE, () -> end(first, false, V2));
        assertFailsWith(ErrorCode.INVALID_TRANSACTION_STATE, () -> end(second, true, V2));

        assertThat(decisions).singleElement().matches(MarkerChannel.Decision::commit);
    }

    @Test
    void timeoutOutOfRangeFencesNobody() {
        ProducerEpoch producer = init();
        for (int timeoutMs : List.of(-1, 0, 5_001)) {
            assertFailsWith(
                    ErrorCode.INVALID_TRANSACTION_TIMEOUT,
                    () -> this.<ProducerEpoch>answer(
                            reply -> coordinator.init(ID, timeoutMs, Optional.empty(), reply)));
        }

        assertThat(coordinator.describe(ID).epochs().current()).isEqualTo(producer);
    }

    @Test
    void idleIdExpiresButNotOneThatOwesMarkers() {
        ProducerEpoch producer = init();
        open(producer, V2);
        end(producer, true, V2);
        coordinatorLog.runFor(2 * SETTINGS.expirationMs());
        assertThat(coordinator.list()).hasSize(1);

        finishMarkers();
        coordinatorLog.runFor(SETTINGS.expirationMs() - 1);
        assertThat(coordinator.list()).hasSize(1);
        coordinatorLog.runFor(SETTINGS.expirationCheckMs() + 1);
        coordinator = newCoordinator();

        assertThat(coordinator.list()).isEmpty();
        assertThat(init()).isEqualTo(new ProducerEpoch(101, 0));
    }

    @Test
    void longestIdleIdMakesRoomForANewOneButNoOpenOneDoes() {
        open(init(), V2);
        initAs("oldest");
        initAs("used again");
        for (int n = 0; n < 2 * LONG_IDS_THAT_FIT; n++) {
            initAs(longId(n));
            initAs("used again");
        }

        coordinator = newCoordinator();

        assertThat(coordinator.list())
                .extracting(TransactionMetadata::id)
                .hasSizeLessThan(LONG_IDS_THAT_FIT + 3)
                .contains(ID, "used again", longId(2 * LONG_IDS_THAT_FIT - 1))
                .doesNotContain("oldest");
        assertThat(initAs("used again").producerId()).isEqualTo(102);
    }

    @Test
    void newIdIsRefusedWhileAllTheRoomIsInUse() {
        ThrowingCallable openTooMany = () -> {
            for (int n = 0; n <= LONG_IDS_THAT_FIT; n++) {
                String id = longId(n);
                ProducerEpoch producer = initAs(id);
                this.<Integer>answer(reply -> coordinator.add(id, producer, ORDERS, V2, reply));
            }
        };

        assertFailsWith(ErrorCode.UNAVAILABLE, openTooMany);
        coordinatorLog.runFor(TIMEOUT_MS);
        finishMarkers();

        assertThat(initAs(longId(LONG_IDS_THAT_FIT)).epoch()).isZero();
    }

    @Test
    void decisionFitsWhereTheOpenTransactionDid() {
        ProducerEpoch last = initUpToTheLastEpoch();
        open(last, V1);
        int open = TransactionRecords.encode(coordinator.describe(ID)).length;

        end(last, true, V2);

        assertThat(TransactionRecords.encode(coordinator.describe(ID))).hasSize(open);
    }

    private TransactionCoordinator newCoordinator() {
        unmarked.clear();
        return coordinatorLog.load(new TransactionCoordinator(
                coordinatorLog,
                SETTINGS,
                () -> nextProducerId++,
                (decision, partitions, onDone) -> {
                    decisions.add(decision);
                    unmarked.add(onDone);
                    return () -> {};
                },
                transaction -> false,
                new NoLoss()));
    }

    private void finishMarkers() {
        unmarked.forEach(Runnable::run);
        unmarked.clear();
        coordinatorLog.runFor(0);
    }

    private ProducerEpoch initUpToTheLastEpoch() {
        ProducerEpoch producer = init();
        while (producer.epoch() < ProducerEpoch.LAST) {
            producer = init();
        }
        return producer;
    }

    private ProducerEpoch init() {
        return initAs(ID);
    }

    private ProducerEpoch initAs(String id) {
        return answer(reply -> coordinator.init(id, TIMEOUT_MS, Optional.empty(), reply));
    }

    private static String longId(int number) {
        return number + "x".repeat(LONG_ID_CHARS);
    }

    private ProducerEpoch reinit(ProducerEpoch claim) {
        return answer(reply -> coordinator.init(ID, TIMEOUT_MS, Optional.of(claim), reply));
    }

    private void open(ProducerEpoch producer, TransactionVersion protocol) {
        this.<Integer>answer(reply -> coordinator.add(ID, producer, ORDERS, protocol, reply));
    }

    private ProducerEpoch end(ProducerEpoch producer, boolean commit, TransactionVersion protocol) {
        return answer(reply -> coordinator.end(ID, producer, commit, protocol, reply));
    }

    private <T> T answer(Consumer<Reply<T>> request) {
        List<T> answers = new ArrayList<>();
        request.accept(Reply.of(answers::add, failure -> {
            throw failure;
        }));
        return answers.get(0);
    }

    private static final class NoLoss implements OutcomeResolver {
        @Override
        public void find(OpenTransaction transaction, Consumer<Outcome> answer) {
            throw new AssertionError("Nothing was lost, yet it looked for " + transaction);
        }

        @Override
        public void countUnknown() {
            throw new AssertionError("Nothing was lost, yet an outcome was unknown");
        }
    }
}
