package io.tideline.sim;

import static io.tideline.testing.TestBatches.idempotent;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.producer.UnknownProducerException;
import io.tideline.log.write.AppendInfo;
import io.tideline.replication.Acks;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class IdempotenceTest extends Story {
    private static final long PRODUCER = 7;

    // T1
    @Test
    void batchesResentToANewLeaderGetTheirOriginalOffsetsOnceCommitted() {
        b.mute(a);
        sendFive(a);
        cluster.runUntil(
                () -> orders.valuesOn(b).size() == 5 && orders.valuesOn(c).size() == 5);
        b.cutFrom(c);
        a.kill();
        orders.moveLeaderTo(b);

        var resent = sendFive(b);
        cluster.runFor(500);
        assertThat(resent).as("while the watermark is below them").noneMatch(Outcome::isDone);

        cluster.network().mendAll();
        resent.forEach(cluster::await);
        assertThat(resent).extracting(outcome -> outcome.result().baseOffset()).containsExactly(0L, 1L, 2L, 3L, 4L);
        assertThat(orders.consume()).containsExactly("v0", "v1", "v2", "v3", "v4");
    }

    // T2
    @Test
    void batchThatWasTruncatedIsAppendedAgainAndNotTakenForADuplicate() {
        cluster.resultOf(send(a, 0));
        a.mute(b);
        a.mute(c);
        send(a, 1);
        cluster.runFor(10);
        orders.moveLeaderTo(b);
        cluster.network().mendAll();
        orders.produce(Acks.ALL, "in its place");
        orders.moveLeaderTo(a);

        assertThat(cluster.resultOf(send(a, 1)).baseOffset()).isEqualTo(2);
        assertThat(orders.consume()).containsExactly("v0", "in its place", "v1");
    }

    // T3
    @Test
    void newPartitionTakesNoBatchAheadOfSequenceZero() {
        cluster.assertRefused(send(b, 0), ErrorCode.NOT_LEADER);
        orders.moveLeaderTo(b);

        cluster.assertRefused(send(b, 1), ErrorCode.OUT_OF_ORDER_SEQUENCE);
        cluster.resultOf(send(b, 0));
        cluster.resultOf(send(b, 1));
        assertThat(orders.consume()).containsExactly("v0", "v1");
    }

    @Test
    void producerGoesOnInOrderAfterItsTopicIsMadeAgain() {
        sendFive(a).forEach(cluster::await);
        cluster.deleteTopic(orders.name().topic());
        cluster.runFor(1_000);
        cluster.assertRefused(send(a, 5), ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
        SimPartition again = cluster.createPartition(orders.name().topic(), Map.of(), a, b, c);
        again.produce(Acks.ALL, "another's");

        assertThat(cluster.await(send(a, 6)).failure()).isInstanceOf(UnknownProducerException.class);
        for (var refused : List.of(send(a, 5), send(a, 6))) {
            assertThat(cluster.await(refused).failure()).isInstanceOf(UnknownProducerException.class);
        }
        List.of(send(a, 5), send(a, 6), send(a, 5)).forEach(sent -> cluster.resultOf(sent));

        assertThat(again.consume()).containsExactly("another's", "v5", "v6");
    }

    private List<Outcome<AppendInfo>> sendFive(SimBroker to) {
        return IntStream.range(0, 5).mapToObj(sequence -> send(to, sequence)).toList();
    }

    private Outcome<AppendInfo> send(SimBroker to, int sequence) {
        return orders.send(to, Acks.ALL, idempotent(PRODUCER, 0, sequence, "v" + sequence));
    }
}
