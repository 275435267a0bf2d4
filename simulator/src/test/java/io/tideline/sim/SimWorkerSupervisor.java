package io.tideline.sim;

import io.tideline.coordinator.group.FetchedOffsets;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.offsets.StoredOffset;
import io.tideline.coordinator.transaction.TransactionVersion;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.replication.Acks;
import io.tideline.testing.TestBatches;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** A transactional id with its partition of orders. It starts and replaces the workers that use the id. */
final class SimWorkerSupervisor {
    private static final int ORDERS = 200;
    private static final int ORDERS_PER_BATCH = 40;
    private static final int MAX_ABSENCE_MS = 400;

    private final Bank bank;
    private final TransactionVersion protocol;
    private final SimPartition orders;
    private final Loop lane;
    private final List<SimTransferWorker> workers = new ArrayList<>();
    private SimTransferWorker incumbent;
    private SimTransferWorker holderOfId;
    private int hired;
    private int committed;
    private boolean closing;
    private boolean closed;

    SimWorkerSupervisor(Bank bank, TransactionVersion protocol, SimPartition orders) {
        this.bank = bank;
        this.protocol = protocol;
        this.orders = orders;
        this.lane = bank.cluster().scheduler().newLane();
    }

    String id() {
        return protocol.name();
    }

    TransactionVersion protocol() {
        return protocol;
    }

    SimPartition orders() {
        return orders;
    }

    /** Writes the orders and starts the first worker. The cluster must be healthy. */
    void open() {
        for (int batch = 0; batch < ORDERS / ORDERS_PER_BATCH; batch++) {
            String[] values = Stream.generate(this::newOrder)
                    .limit(ORDERS_PER_BATCH)
                    .map(Transfer.Order::encode)
                    .toArray(String[]::new);
            bank.cluster()
                    .await(orders.send(orders.leader(), Acks.ALL, TestBatches.of(values)))
                    .result();
        }
        hire();
    }

    private Transfer.Order newOrder() {
        RandomGenerator random = bank.cluster().random();
        int accounts = bank.accounts().size();
        int from = random.nextInt(accounts);
        return new Transfer.Order(from, (from + random.nextInt(1, accounts)) % accounts, random.nextInt(1, 100));
    }

    private void hire() {
        if (!closed) {
            hired++;
            incumbent = new SimTransferWorker(bank, this);
            workers.add(incumbent);
            incumbent.start();
        }
    }

    void onTookId(SimTransferWorker worker) {
        holderOfId = worker;
    }

    boolean hasFenced(SimTransferWorker worker) {
        return worker != holderOfId;
    }

    /** Replaces a worker that has died or quit. */
    void onGone(SimTransferWorker worker) {
        worker.lane.kill();
        workers.remove(worker);
        replace(worker);
    }

    /**
     * Pauses and replaces a worker. It wakes before or after its successor has the id, and goes on until it is fenced.
     */
    void freeze(SimTransferWorker worker) {
        worker.lane.hold();
        lane.schedule(absenceMs(), worker.lane::release);
        replace(worker);
    }

    void onCommitted() {
        committed++;
        closed |= closing;
    }

    /** Returns whether there is such an order, and ends the work early if there is not. */
    boolean hasOrderAt(long offset) {
        closed |= offset >= ORDERS;
        return offset < ORDERS;
    }

    /** Ends the work after one more commit, which shows that the faults have left the id usable. */
    void windDown() {
        closing = true;
    }

    boolean isClosed() {
        return closed;
    }

    boolean hasStopped() {
        return closed && workers.isEmpty();
    }

    /** A stable fetch of the group's offset. Like a listener, it refuses one that an open transaction may yet change. */
    void fetchPosition(SimBroker from, Reply<Long> reply) {
        Reply<FetchedOffsets> decode = Reply.of(
                fetched -> {
                    if (fetched.unstable().isEmpty()) {
                        StoredOffset found = fetched.offsets().get(orders.name());
                        reply.ok(found == null ? 0 : found.offset());
                    } else {
                        reply.fail(new ApiException(ErrorCode.UNSTABLE_OFFSETS, "A transaction holds an offset."));
                    }
                },
                reply::fail);
        from.core().groups().fetch(Bank.GROUP, MemberIdentity.OUTSIDER, Optional.of(List.of(orders.name())), decode);
    }

    /** A new leader may not show the order yet. Then there is no answer, and the worker asks again. */
    void readOrder(SimBroker from, long offset, Reply<Transfer.Order> reply) {
        orders.fetchCommitted(
                from,
                offset,
                1,
                0,
                Reply.of(
                        read -> read.values().stream()
                                .findFirst()
                                .map(Transfer.Order::decode)
                                .ifPresent(reply::ok),
                        reply::fail));
    }

    @Override
    public String toString() {
        return "%s: %d commits by %d tellers, %d at work".formatted(id(), committed, hired, workers.size());
    }

    private void replace(SimTransferWorker worker) {
        if (worker == incumbent) {
            incumbent = null;
            lane.schedule(absenceMs(), this::hire);
        }
    }

    /** Half of the absences are as short as a transaction. */
    private int absenceMs() {
        return bank.cluster().random().nextInt(bank.cluster().pick(List.of(10, MAX_ABSENCE_MS)));
    }
}
