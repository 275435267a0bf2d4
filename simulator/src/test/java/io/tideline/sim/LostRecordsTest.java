package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.model.ApiException;
import io.tideline.replication.Acks;
import io.tideline.testing.TestBatches;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

/** What a consumer hears when records that it has read are lost, and others take their offsets. */
class LostRecordsTest extends Story {
    @Test
    void consumerThatIsPastTheLossIsToldWhereTheNewRecordsBegin() throws IOException {
        orders.produce(Acks.ALL, "kept", "lost");
        for (SimBroker replica : List.of(a, b, c)) {
            orders.logOn(replica).orElseThrow().truncateTo(1);
            replica.kill();
        }
        List.of(a, b, c).forEach(SimBroker::start);
        cluster.runUntil(() -> orders.state().uncleanEpoch().isPresent() && orders.isFullyInSync());
        orders.produce(Acks.ALL, "new", "newer");

        ApiException refusal = fetchAfterEpochZero(2).failure();

        assertThat(refusal.code()).isEqualTo(ErrorCode.OFFSET_OUT_OF_RANGE);
        assertThat(refusal.toProto().getDivergedAt()).isOne();
        assertThat(fetchAfterEpochZero(1).result()).containsExactly("new", "newer");
    }

    @Test
    void consumerOfAnEpochThatTheLogNeverHadIsToldThoughTheLogIsLonger() {
        orders.produce(Acks.ALL, "kept", "tail 1", "tail 2");
        orders.moveLeaderTo(b);
        int lostEpoch = orders.state().leaderEpoch();
        orders.moveLeaderTo(c);
        orders.produce(Acks.ALL, "new");

        var refusal = fetchAfter(lostEpoch, 2).failure().toProto();

        assertThat(refusal.getDivergedAt()).isOne();
        assertThat(refusal.hasDivergedAfterEpoch()).isTrue();
        assertThat(refusal.getDivergedAfterEpoch()).isZero();
        assertThat(fetchAfter(0, 3).result()).containsExactly("new");
    }

    private Outcome<List<String>> fetchAfterEpochZero(long offset) {
        return fetchAfter(0, offset);
    }

    private Outcome<List<String>> fetchAfter(int epoch, long offset) {
        Outcome<List<String>> outcome = new Outcome<>();
        orders.fetchBatches(orders.leader(), offset, OptionalInt.of(epoch), 0, outcome.from(TestBatches::values));
        return cluster.await(outcome);
    }
}
