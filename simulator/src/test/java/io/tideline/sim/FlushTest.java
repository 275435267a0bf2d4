package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.replication.Acks;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FlushTest extends Story {
    @Test
    void withEveryWriteFlushedAnAckMeansFsyncedEverywhereAndBatchesShareAnFsync() {
        SimPartition durable = cluster.createPartition("durable", Map.of("flush.messages", "1"), a, b, c);
        durable.produce(Acks.ALL, "first");
        assertThat(flushedOffsets(durable)).containsOnly(1L);
        long syncsBefore = a.disk().syncs();

        IntStream.range(0, 100)
                .mapToObj(i -> durable.send(a, Acks.ALL, "v" + i))
                .toList()
                .forEach(cluster::await);

        assertThat(flushedOffsets(durable)).containsOnly(101L);
        assertThat(a.disk().syncs() - syncsBefore).isLessThan(10);
    }

    @Test
    void everyReplicaFlushesAfterSoManyRecords() {
        SimPartition counted = cluster.createPartition("counted", Map.of("flush.messages", "3"), a, b, c);

        counted.produce(Acks.ALL, "one", "two");
        cluster.runFor(500);
        assertThat(flushedOffsets(counted)).containsOnly(0L);

        counted.produce(Acks.ALL, "three");
        cluster.runFor(50);
        assertThat(flushedOffsets(counted)).containsOnly(3L);
    }

    @Test
    void everyReplicaFlushesAfterSoMuchTime() {
        SimPartition timed = cluster.createPartition("timed", Map.of("flush.ms", "300"), a, b, c);

        timed.produce(Acks.ALL, "one");
        cluster.runFor(200);
        assertThat(flushedOffsets(timed)).containsOnly(0L);

        cluster.runFor(200);
        assertThat(flushedOffsets(timed)).containsOnly(1L);
    }

    private List<Long> flushedOffsets(SimPartition partition) {
        return List.of(a, b, c).stream()
                .map(broker -> partition.logOn(broker).orElseThrow().flushedOffset())
                .toList();
    }
}
