package io.tideline.chaos.workload.records;

import io.tideline.chaos.history.Check;
import io.tideline.chaos.history.History;
import io.tideline.client.Consumer;
import io.tideline.client.ConsumerRecord;
import io.tideline.client.TidelineException;
import io.tideline.client.TopicPartition;
import io.tideline.testkit.process.Await;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** A consumer that follows every partition from its start, and notes each record as it arrives. */
final class LiveConsumer implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(100);

    private final int id;
    private final Consumer consumer;
    private final List<PartitionHistory> histories;
    private final History history;

    /**
     * @param histories by partition
     */
    LiveConsumer(int id, Consumer consumer, List<PartitionHistory> histories, History history) {
        this.id = id;
        this.consumer = consumer;
        this.histories = histories;
        this.history = history;
    }

    void assign() {
        consumer.assign(RecordsWorkload.PARTITIONS);
        RecordsWorkload.PARTITIONS.forEach(partition -> consumer.seek(partition, 0));
    }

    void poll() {
        try {
            for (ConsumerRecord record : consumer.poll(POLL)) {
                histories
                        .get(record.partition())
                        .add(new PartitionHistory.Read(
                                id, record.offset(), RecordId.ofValue(record.value()), history.nowMs()));
            }
        } catch (TidelineException e) {
            history.verdict()
                    .violated(
                            PartitionChecker.MISREAD,
                            "Consumer %d failed at %s: %s"
                                    .formatted(id, History.clock(history.nowMs()), e.getMessage()));
            LockSupport.parkNanos(POLL.toNanos());
        }
    }

    void readToEnd(Duration patience) throws InterruptedException {
        try {
            Map<TopicPartition, Long> ends = consumer.endOffsets(RecordsWorkload.PARTITIONS);
            boolean arrived = Await.within(patience, () -> {
                poll();
                return ends.entrySet().stream().allMatch(end -> consumer.position(end.getKey()) >= end.getValue());
            });
            if (!arrived) {
                history.verdict()
                        .violated(Check.NO_CONVERGENCE, "Consumer %d did not reach the ends, %s.".formatted(id, ends));
            }
        } catch (TidelineException e) {
            history.verdict()
                    .violated(
                            Check.NO_CONVERGENCE, "Consumer %d cannot find the ends: %s".formatted(id, e.getMessage()));
        }
    }

    @Override
    public void close() {
        consumer.close();
    }
}
