package io.tideline.chaos.workload.bank;

import io.tideline.client.Consumer;
import io.tideline.client.ConsumerRecord;
import io.tideline.client.Producer;
import io.tideline.client.ProducerRecord;
import io.tideline.client.TidelineException;
import io.tideline.client.TopicPartition;
import io.tideline.client.TransactionException;
import io.tideline.client.TransactionException.Recovery;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** One instance of a consume-transform-produce application. A {@link WorkerSupervisor} injects faults between steps. */
final class TransferWorker implements AutoCloseable {
    private static final String PATIENCE_MS = "5000";

    private final String id;
    private final Bank bank;
    private final BooleanSupplier stopping;
    private final Producer producer;
    private final Consumer consumer;

    // The input offsets of the open transaction.
    private final Map<TopicPartition, Long> firstOffsets = new HashMap<>();
    private final Map<TopicPartition, Long> nextOffsets = new HashMap<>();
    private int transaction = -1;
    private boolean open;

    /** @param stopping ends its retries */
    TransferWorker(String id, Bank bank, BooleanSupplier stopping) {
        this.id = id;
        this.bank = bank;
        this.stopping = stopping;
        this.producer = Producer.create(bank.site()
                .settingsWith(Map.of(
                        "transactional.id",
                        id,
                        "transaction.timeout.ms",
                        Long.toString(Bank.TRANSACTION_TIMEOUT.toMillis()),
                        "delivery.timeout.ms",
                        PATIENCE_MS,
                        "default.api.timeout.ms",
                        "2000")));
        this.consumer = Consumer.create(bank.site()
                .settingsWith(Map.of(
                        "group.id", Bank.GROUP,
                        "enable.auto.commit", "false",
                        "auto.offset.reset", "earliest",
                        "max.poll.interval.ms", "3000",
                        "default.api.timeout.ms", PATIENCE_MS)));
        consumer.subscribe(List.of(Bank.ORDERS));
    }

    String id() {
        return id;
    }

    /** Begins a transaction. The first one fences any earlier producer with the same transactional id. */
    void begin() {
        if (!open) {
            persist(producer::beginTransaction);
            open = true;
        }
    }

    /** Sends the postings of the next orders. Returns false if there are none. */
    boolean post() {
        begin();
        List<ConsumerRecord> orders = consumer.poll(Bank.POLL);
        if (orders.isEmpty()) {
            return false;
        }
        transaction = bank.outcomes().begin();
        firstOffsets.clear();
        nextOffsets.clear();
        for (ConsumerRecord record : orders) {
            firstOffsets.putIfAbsent(record.topicPartition(), record.offset());
            nextOffsets.put(record.topicPartition(), record.offset() + 1);
            Order order = Order.parse(record.value());
            send(record, 2 * orders.size(), order.from(), -order.amount());
            send(record, 2 * orders.size(), order.to(), order.amount());
        }
        return true;
    }

    /** The send's result is ignored on purpose: the commit must notice a failure by itself. */
    private void send(ConsumerRecord order, int postings, int account, int amount) {
        var posting =
                new Posting(transaction, postings, order.partition(), Math.toIntExact(order.offset()), account, amount);
        producer.send(ProducerRecord.of(Bank.POSTINGS, posting.toBytes()).withPartition(account % Bank.PARTITIONS));
    }

    void flush() {
        producer.flush();
    }

    void sendOffsets() {
        producer.sendOffsets(nextOffsets, consumer.membership());
    }

    /** @param fenced whether a successor has the id by now */
    void commit(boolean fenced) {
        bank.outcomes().onCommitting(transaction);
        try {
            persist(producer::commitTransaction);
        } catch (TransactionException e) {
            if (e.recovery() != Recovery.RETRY && !e.isOutcomeUnknown()) {
                bank.outcomes().onRefused(transaction);
            }
            throw e;
        }
        open = false;
        bank.onCommitted(id, transaction, fenced);
    }

    /** Aborts, and seeks back to the orders that the transaction was for. */
    void abort() {
        persist(producer::abortTransaction);
        open = false;
        firstOffsets.forEach(consumer::seek);
        note("ABORTED");
    }

    void note(Object event) {
        bank.note(id, transaction, event);
    }

    void onError(TidelineException error) {
        bank.onError(id, transaction, error);
    }

    private void persist(Runnable call) {
        while (true) {
            try {
                call.run();
                return;
            } catch (TransactionException e) {
                if (e.recovery() != Recovery.RETRY || stopping.getAsBoolean()) {
                    throw e;
                }
                onError(e);
                LockSupport.parkNanos(Bank.POLL.toNanos());
            }
        }
    }

    /** Leaves its transaction as it is, for the coordinator to end. */
    @Override
    public void close() {
        producer.close(Duration.ZERO);
        consumer.close();
    }
}
