package io.tideline.chaos.workload.bank;

import io.tideline.chaos.history.Check;
import io.tideline.chaos.workload.FinalLogs;
import io.tideline.chaos.workload.HistoryFile;
import io.tideline.chaos.workload.Worker;
import io.tideline.chaos.workload.Workload;
import io.tideline.client.Admin;
import io.tideline.client.Consumer;
import io.tideline.client.NewTopic;
import io.tideline.client.Producer;
import io.tideline.client.ProducerRecord;
import io.tideline.client.TidelineException;
import io.tideline.client.TopicPartition;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.process.Await;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The exactly-once workload: a producer writes orders, two workers apply them, and a consumer checks the result. */
public final class BankWorkload implements Workload {
    private static final int SUPERVISORS = 2;
    private static final int ORDERS_PER_TICK = 10;
    private static final Duration START_TIMEOUT = Duration.ofMinutes(2);

    /** The clients that exist once the workload has started. */
    private record Staff(Bank bank, Producer orderProducer, Worker orderWriter, PostingsConsumer liveConsumer) {}

    private final Random random;
    private final List<WorkerSupervisor> supervisors = new ArrayList<>();
    private final List<Worker> workers = new ArrayList<>();
    private @Nullable Staff staff;

    public BankWorkload(long seed) {
        this.random = new Random(seed);
    }

    @Override
    public List<NewTopic> topics() {
        // Small segments, so that transactions span rolls, and their indexes are rebuilt.
        Map<String, String> settings = Map.of(
                "segment.bytes", "1048576", "cleanup.policy", "delete", "retention.ms", "-1", "retention.bytes", "-1");
        return Stream.of(Bank.ORDERS, Bank.POSTINGS)
                .map(name -> NewTopic.named(name)
                        .withPartitions(Bank.PARTITIONS)
                        .withReplicationFactor(3)
                        .withSettings(settings))
                .toList();
    }

    @Override
    public Set<String> groups() {
        return Set.of(Bank.GROUP);
    }

    @Override
    public void start(Site site) throws IOException, InterruptedException {
        var events = HistoryFile.create(site.directory().resolve("bank.csv"), "ms,client,transaction,event");
        var bank = new Bank(site, new KnownOutcomes(), events);
        for (int id = 1; id <= SUPERVISORS; id++) {
            var supervisor = new WorkerSupervisor("teller-" + id, bank, new Random(random.nextLong()));
            supervisors.add(supervisor);
            workers.add(Worker.start("teller-" + id, supervisor::step));
        }
        var liveConsumer = new PostingsConsumer("live auditor", bank);
        workers.add(Worker.start("auditor", liveConsumer::poll));
        Producer orderProducer = Producer.create(site.clientSettings());
        staff = new Staff(bank, orderProducer, Worker.start("clerk", () -> placeOrders(orderProducer)), liveConsumer);
        if (!Await.within(START_TIMEOUT, () -> !bank.outcomes().committed().isEmpty())) {
            throw new CommandFailure("No transaction commits, before any fault. The brokers' logs may say why.");
        }
        supervisors.forEach(supervisor -> supervisor.setHarmful(true));
    }

    /** Failed sends are ignored: the input is whatever ends up in the log. */
    private void placeOrders(Producer orderProducer) {
        for (int i = 0; i < ORDERS_PER_TICK; i++) {
            Order order = Order.random(random);
            orderProducer.send(
                    ProducerRecord.of(Bank.ORDERS, order.toBytes()).withPartition(order.from() % Bank.PARTITIONS));
        }
        LockSupport.parkNanos(Bank.POLL.toNanos());
    }

    @Override
    public void finish(Duration patience) throws InterruptedException {
        Staff all = Objects.requireNonNull(staff, "not started");
        supervisors.forEach(supervisor -> supervisor.setHarmful(false));
        all.orderWriter.stop();
        all.orderProducer.close(patience);
        Map<String, String> settings = all.bank.site().clientSettings();
        try (Admin admin = Admin.create(settings);
                Consumer uncommitted = Consumer.create(settings);
                var lateConsumer = new PostingsConsumer("late auditor", all.bank)) {
            Map<TopicPartition, Long> orders = uncommitted.endOffsets(Bank.partitionsOf(Bank.ORDERS));
            if (!Await.within(patience, () -> admin.committedOffsets(Bank.GROUP).equals(orders))) {
                all.bank
                        .verdict()
                        .violated(
                                Check.NO_CONVERGENCE,
                                "The tellers have come to %s, and the orders end at %s."
                                        .formatted(admin.committedOffsets(Bank.GROUP), orders));
            }
            stopWorkers();
            Map<TopicPartition, Long> ends = uncommitted.endOffsets(Bank.partitionsOf(Bank.POSTINGS));
            all.liveConsumer.conclude(ends, orders, patience);
            // This consumer learns of aborts from indexes that restarts have rebuilt, unlike the live one.
            lateConsumer.conclude(ends, orders, patience);
        } catch (TidelineException e) {
            all.bank.verdict().violated(Check.NO_CONVERGENCE, "The bank cannot be audited: " + e.getMessage());
        }
    }

    /** The other checks judge what consumers were given, so they have been made by now. */
    @Override
    public void check(FinalLogs logs) {
        Objects.requireNonNull(staff, "not started").bank.verdict().made(Bank.ZOMBIE, Bank.ODD_ERROR);
    }

    @Override
    public void close() throws IOException {
        stopWorkers();
        supervisors.forEach(WorkerSupervisor::close);
        if (staff != null) {
            staff.orderProducer.close(Duration.ZERO);
            staff.liveConsumer.close();
            staff.bank.events().close();
        }
    }

    private void stopWorkers() {
        if (staff != null) {
            staff.orderWriter.stop();
        }
        supervisors.forEach(WorkerSupervisor::stopRetrying);
        workers.forEach(Worker::stop);
        workers.clear();
    }
}
