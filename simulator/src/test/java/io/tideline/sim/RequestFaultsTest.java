package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.read.LogSlice;
import io.tideline.log.write.AppendInfo;
import io.tideline.loop.Reply;
import io.tideline.replication.Acks;
import io.tideline.server.fetch.FetchOperation;
import io.tideline.testing.TestBatches;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

/** What goes wrong in serving one request fails that request, and nothing else. */
class RequestFaultsTest extends Story {
    @Test
    void writeWhoseCallbackThrowsLearnsThatItsOutcomeIsUnknown() {
        Outcome<AppendInfo> outcome = new Outcome<>();

        orders.send(a, Acks.ALL, TestBatches.of("paid"), throwingOnResult(outcome));

        assertThat(cluster.await(outcome).failure().isOutcomeUnknown()).isTrue();
        assertFailedAlone(outcome);
        assertThat(orders.consume()).containsExactly("paid", "after");
    }

    @Test
    void parkedFetchWhoseCallbackThrowsFailsAlone() {
        Outcome<List<String>> outcome = new Outcome<>();
        orders.fetch(a, 0, 10_000, throwingOnResult(outcome));
        cluster.runFor(100);

        orders.produce(Acks.ALL, "paid");

        assertFailedAlone(outcome);
    }

    @Test
    void trimWhoseCallbackThrowsFailsAlone() {
        orders.produce(Acks.ALL, "paid");
        Outcome<Long> outcome = new Outcome<>();

        a.core().partitions().trim(orders.name(), OptionalLong.of(1), throwingOnResult(outcome));

        assertFailedAlone(outcome);
    }

    @Test
    void questionThatThrowsFailsAlone() {
        Outcome<Long> outcome = new Outcome<>();

        a.core()
                .partitions()
                .ask(
                        orders.name(),
                        leader -> {
                            throw new IllegalStateException("a bug");
                        },
                        outcome);

        assertFailedAlone(outcome);
    }

    @Test
    void coldFetchThatFindsNoMemoryIsToldToRetry() {
        orders.produce(Acks.ALL, "paid");
        cluster.runFor(70_000);
        a.process().failNextAllocation();

        assertThat(sliceFetch())
                .isInstanceOfSatisfying(
                        FetchOperation.Failed.class,
                        failed -> assertThat(failed.failure().code()).isEqualTo(ErrorCode.UNAVAILABLE));

        try (LogSlice slice = ((FetchOperation.Found<LogSlice>) sliceFetch()).batches()) {
            assertThat(slice.endOffset()).isEqualTo(1);
        }
    }

    private FetchOperation.Outcome<LogSlice> sliceFetch() {
        return cluster.resultOf(orders.fetchFileRegion(a, 0, 1, 500));
    }

    private void assertFailedAlone(Outcome<?> outcome) {
        cluster.assertRefused(outcome, ErrorCode.INTERNAL);
        cluster.runFor(1_000);
        assertThat(orders.isLedBy(a)).isTrue();
        orders.produce(Acks.ALL, "after");
    }

    private static <T> Reply<T> throwingOnResult(Outcome<T> outcome) {
        return Reply.of(
                result -> {
                    throw new IllegalStateException("a bug");
                },
                outcome::fail);
    }
}
