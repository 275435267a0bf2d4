package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.read.LogSlice;
import io.tideline.loop.SendCredit;
import io.tideline.replication.Acks;
import io.tideline.replication.CopiedBatches;
import io.tideline.replication.IsolationLevel;
import io.tideline.server.access.CallerRights;
import io.tideline.server.fetch.FetchOperation;
import io.tideline.server.fetch.FetchService;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How a fetch waits for records and for send credit, with either sink. */
class FetchPathTest extends Story {
    private final Credit credit = new Credit();
    private final Outcome<FetchOperation.Found<CopiedBatches>> copied = new Outcome<>();

    @Test
    void parkedFetchHoldsNoCreditAndAsksForItOnce() {
        startCopy();
        cluster.runFor(100);
        assertThat(credit.waiting).isEmpty();

        orders.produce(Acks.ALL, "paid");
        orders.produce(Acks.ALL, "sent");
        cluster.runFor(2_000);
        assertThat(credit.waiting).hasSize(1);
        assertThat(copied.isDone()).isFalse();

        credit.open();
        assertCopiedUpTo(2);
    }

    @Test
    void coldFetchGivesItsCreditBack() {
        orders.produce(Acks.ALL, "paid");
        cluster.runFor(70_000);
        credit.open();

        startCopy();

        assertCopiedUpTo(1);
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 70_000})
    void batchThatIsLargerThanTheFetchTakesCreditForItsOwnSize(int ageMs) {
        orders.produce(Acks.ALL, "x".repeat(5_000));
        cluster.runFor(ageMs);
        credit.open();

        startCopy();

        assertCopiedUpTo(1);
        assertThat(credit.mostReserved).isBetween(5_000, 5_200);
    }

    @Test
    void fetchThatIsCutShortWhileItAwaitsCreditAnswersOnceWithoutBatches() {
        orders.produce(Acks.ALL, "paid");
        Runnable cutShort = startCopy();
        cluster.runFor(100);

        cutShort.run();
        assertThat(cluster.resultOf(copied).batches()).isNull();

        credit.open();
        cluster.runFor(100);
        assertThat(credit.reserved).isZero();
    }

    @Test
    void fileRegionFetchWaitsForMinBytes() {
        var outcome = orders.fetchFileRegion(a, 0, 500, 10_000);
        orders.produce(Acks.ALL, "paid");
        cluster.runFor(100);
        assertThat(outcome.isDone()).isFalse();

        orders.produce(Acks.ALL, "x".repeat(500));
        cluster.runFor(100);

        try (LogSlice slice = ((FetchOperation.Found<LogSlice>) outcome.result()).batches()) {
            assertThat(slice.endOffset()).isEqualTo(2);
        }
    }

    @Test
    void copyWaitsForMinBytes() {
        credit.open();
        orders.produce(Acks.ALL, "paid");
        startCopy(500);
        cluster.runFor(100);
        assertThat(copied.isDone()).isFalse();

        orders.produce(Acks.ALL, "x".repeat(500));
        cluster.runFor(100);

        assertThat(copied.isDone()).isTrue();
        assertCopiedUpTo(2);
    }

    @Test
    void copyGivesLessThanMinBytesOnceItsTimeIsUp() {
        credit.open();
        orders.produce(Acks.ALL, "paid");
        startCopy(500);
        cluster.runFor(900);
        assertThat(copied.isDone()).isFalse();

        assertCopiedUpTo(1);
    }

    private Runnable startCopy() {
        return startCopy(1);
    }

    private Runnable startCopy(int minBytes) {
        var request = new FetchService.CopyRequest(
                orders.name(),
                Optional.empty(),
                0,
                OptionalInt.empty(),
                IsolationLevel.READ_UNCOMMITTED,
                minBytes,
                1_000,
                1_000);
        return a.core()
                .fetches(CallerRights.UNCHECKED)
                .startCopy(request, credit, copied)
                .orElseThrow();
    }

    private void assertCopiedUpTo(long endOffset) {
        CopiedBatches batches = cluster.resultOf(copied).batches();
        assertThat(batches.endOffset()).isEqualTo(endOffset);
        assertThat(credit.reserved).isZero();
        batches.bytes().release();
    }

    private static final class Credit implements SendCredit {
        final List<Runnable> waiting = new ArrayList<>();
        int reserved;
        int mostReserved;
        private boolean open;

        void open() {
            open = true;
            waiting.forEach(Runnable::run);
        }

        @Override
        public boolean reserve(int bytes, Runnable onRoom) {
            if (open) {
                reserved += bytes;
                mostReserved = Math.max(mostReserved, reserved);
            } else {
                waiting.add(onRoom);
            }
            return open;
        }

        @Override
        public void unreserve(int bytes) {
            reserved -= bytes;
        }
    }
}
