package io.tideline.sim;

import static io.tideline.testing.TestBatches.idempotent;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.log.producer.ProducerMemory;
import io.tideline.log.write.AppendInfo;
import io.tideline.replication.Acks;
import org.junit.jupiter.api.Test;

/** A follower has less memory for producers than its leader. */
class ProducerMemoryTest extends Story {
    private static final long BUDGET = 16 << 10;
    private static final int PRODUCERS = 300;

    @Test
    void itKeepsUpAndAsLeaderStoresNoRetryTwice() {
        b.limitProducers(BUDGET);
        b.kill();
        cluster.runUntil(() -> !orders.isFullyInSync());
        orders.rejoin(b);
        for (int id = 0; id < PRODUCERS; id++) {
            write(id, 0);
        }
        assertThat(orders.state().isr()).contains(b.id());
        assertThat(b.process().logs().producerMemory().usedBytes()).isLessThanOrEqualTo(BUDGET);

        cluster.runFor(ProducerMemory.DEFAULT_RETRY_WINDOW.toMillis() + 5_000);
        a.kill();
        cluster.runUntil(() -> orders.isLedBy(b));

        assertThat(write(PRODUCERS - 1, 0).duplicate()).isTrue();
        assertThatThrownBy(() -> write(0, 0)).hasMessageContaining("producer_state");
        cluster.runFor(100);
        assertThat(write(0, 0).baseOffset()).isZero();
        assertThat(orders.valuesOn(b)).hasSize(PRODUCERS);
        assertThatThrownBy(() -> write(0, 1)).hasMessageContaining("being searched");
        cluster.runFor(100);
        assertThatThrownBy(() -> write(0, 1)).hasMessageContaining("Retry in order");
        assertThat(write(0, 1).baseOffset()).isEqualTo(PRODUCERS);
    }

    @Test
    void anUnknownProducersBatchCannotOvertakeOneThatFoundTooFewReplicas() {
        write(0, 0);
        b.stop();
        c.stop();
        cluster.runUntil(() -> !orders.state().hasEnoughInSync());
        assertThatThrownBy(() -> write(1, 1)).hasMessageContaining("min.insync.replicas");
        assertThatThrownBy(() -> write(1, 2)).hasMessageContaining("min.insync.replicas");
        b.startAndJoin();
        cluster.runUntil(() -> orders.state().hasEnoughInSync());
        cluster.runFor(500);

        assertThatThrownBy(() -> write(1, 2)).hasMessageContaining("may have overtaken an earlier batch");
        assertThatThrownBy(() -> write(1, 1)).hasMessageContaining("Retry in order");
        assertThat(write(1, 1).baseOffset()).isEqualTo(1);
        assertThat(write(1, 2).baseOffset()).isEqualTo(2);
    }

    private AppendInfo write(long producerId, int sequence) {
        return cluster.resultOf(orders.send(orders.leader(), Acks.ALL, idempotent(producerId, 0, sequence, "x")));
    }
}
