package io.tideline.chaos.workload.bank;

import io.tideline.client.Consumer;
import io.tideline.client.ConsumerRecord;
import io.tideline.client.TidelineException;
import io.tideline.client.TopicPartition;
import io.tideline.testkit.process.Await;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** A {@code read_committed} consumer that reads the postings from their start into a {@link BankChecker}. */
final class PostingsConsumer implements AutoCloseable {
    private static final List<TopicPartition> POSTINGS = Bank.partitionsOf(Bank.POSTINGS);

    private final String name;
    private final Bank bank;
    private final BankChecker checker;
    private final Consumer consumer;

    PostingsConsumer(String name, Bank bank) {
        this.name = name;
        this.bank = bank;
        this.checker = new BankChecker(name, bank.outcomes(), bank.verdict());
        this.consumer = Consumer.create(
                bank.site().settingsWith(Map.of("isolation.level", "read_committed", "auto.offset.reset", "none")));
        consumer.assign(POSTINGS);
        POSTINGS.forEach(partition -> consumer.seek(partition, 0));
    }

    /** Returns whether there was anything to read. */
    boolean poll() {
        try {
            List<ConsumerRecord> records = consumer.poll(Bank.POLL);
            records.forEach(record -> checker.onRead(Posting.parse(record.value())));
            return !records.isEmpty();
        } catch (TidelineException e) {
            bank.onError(name, -1, e);
            LockSupport.parkNanos(Bank.POLL.toNanos());
            return false;
        }
    }

    /**
     * @param ends the postings' high watermarks once the workers had stopped
     * @param orders how many each partition has
     */
    void conclude(Map<TopicPartition, Long> ends, Map<TopicPartition, Long> orders, Duration patience)
            throws InterruptedException {
        Await.within(patience.plus(Bank.TRANSACTION_TIMEOUT), () -> {
            // Reading a long log may take any time. Only waiting for records counts against the timeout.
            while (poll()) {}
            return ends.entrySet().stream().allMatch(end -> consumer.position(end.getKey()) >= end.getValue());
        });
        checker.checkStable(consumer.endOffsets(POSTINGS), ends);
        checker.conclude(orders);
    }

    @Override
    public void close() {
        consumer.close();
    }
}
