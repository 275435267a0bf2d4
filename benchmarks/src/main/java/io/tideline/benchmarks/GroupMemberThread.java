package io.tideline.benchmarks;

import io.tideline.client.Consumer;
import io.tideline.client.RebalanceListener;
import io.tideline.client.TopicPartition;
import io.tideline.testkit.console.CommandFailure;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** A member of a group that polls on a thread of its own, as an application would. */
final class GroupMemberThread implements AutoCloseable {
    private final Consumer consumer;
    private final CompletableFuture<Void> ended;
    private final AtomicInteger readable = new AtomicInteger();
    private volatile long changedAt;
    private volatile boolean closing;

    GroupMemberThread(Map<String, String> settings, String topic) {
        consumer = Consumer.create(settings);
        ended = CompletableFuture.runAsync(() -> run(topic), task -> new Thread(task, "member").start());
    }

    private void run(String topic) {
        try (consumer) {
            consumer.subscribe(List.of(topic), new RebalanceListener() {
                @Override
                public void onAssigned(Set<TopicPartition> partitions) {
                    // A partition counts once the member knows where to read it.
                    partitions.forEach(consumer::position);
                    changedAt = System.nanoTime();
                    readable.addAndGet(partitions.size());
                }

                @Override
                public void onRevoked(Set<TopicPartition> partitions) {
                    readable.addAndGet(-partitions.size());
                }

                @Override
                public void onLost(Set<TopicPartition> partitions) {
                    throw new CommandFailure("A member lost its partitions.");
                }
            });
            while (!closing) {
                consumer.poll(Duration.ofSeconds(10));
            }
        }
    }

    /** Throws whatever the thread has failed with. */
    int partitionCount() {
        ended.getNow(null);
        return readable.get();
    }

    /** When the member last gained a partition, by {@link System#nanoTime}. */
    long lastGainAt() {
        return changedAt;
    }

    @Override
    public void close() {
        closing = true;
        consumer.wakeup();
        ended.join();
    }
}
