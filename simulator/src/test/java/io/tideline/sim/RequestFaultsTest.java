package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.AppendInfo;
import io.tideline.log.LogSlice;
import io.tideline.loop.Reply;
import io.tideline.replication.Acks;
import io.tideline.replication.IsolationLevel;
import io.tideline.replication.LeaderReader;
import io.tideline.server.access.AuthenticatedIdentity;
import io.tideline.server.access.CallerRights;
import io.tideline.server.access.RequestOrigin;
import io.tideline.server.broker.ClientSessions;
import io.tideline.server.fetch.SliceFetch;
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

        a.process().broker().partitions().trim(orders.name(), OptionalLong.of(1), throwingOnResult(outcome));

        assertFailedAlone(outcome);
    }

    @Test
    void questionThatThrowsFailsAlone() {
        Outcome<Long> outcome = new Outcome<>();

        a.process()
                .broker()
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
                        SliceFetch.Failed.class,
                        failed -> assertThat(failed.failure().code()).isEqualTo(ErrorCode.UNAVAILABLE));

        try (LogSlice slice = ((SliceFetch.Found) sliceFetch()).slice()) {
            assertThat(slice.endOffset()).isEqualTo(1);
        }
    }

    private SliceFetch.Outcome sliceFetch() {
        LeaderReader reader = orders.replicaOn(a).orElseThrow().leader().reads();
        var request = new SliceFetch.Request(
                List.of(new SliceFetch.Want("orders", reader, 0, 1_000)),
                IsolationLevel.READ_UNCOMMITTED,
                1,
                1_000,
                500);
        Outcome<List<SliceFetch.Outcome>> outcomes = new Outcome<>();
        new ClientSessions(a.process().broker(), client -> null)
                .open(CallerRights.UNCHECKED, new RequestOrigin(AuthenticatedIdentity.ANONYMOUS, "", ""))
                .newSliceFetch(request, a.process().firstLoop(), outcomes::ok)
                .start();
        return cluster.await(outcomes).result().get(0);
    }

    private void assertFailedAlone(Outcome<?> outcome) {
        assertThat(cluster.await(outcome).failure().code()).isEqualTo(ErrorCode.INTERNAL);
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
