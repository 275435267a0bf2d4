package io.tideline.sim;

import io.tideline.coordinator.transaction.ProducerEpoch;
import io.tideline.coordinator.transaction.TransactionVersion;
import io.tideline.log.write.AppendInfo;
import io.tideline.loop.Reply;
import io.tideline.sim.Transfer.Order;
import io.tideline.sim.Transfer.Posting;
import io.tideline.sim.Transfer.Status;
import io.tideline.v1.ErrorCode;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/**
 * One run of a consume-transform-produce application, from taking its transactional id until it dies or is fenced. Each
 * transaction turns an order into a debit and a credit, and commits the order's offset.
 */
final class SimTransferWorker {
    private static final Invariant FENCED = new Invariant("no zombie commits");
    private static final Invariant NOT_BLAMED = new Invariant("a producer that keeps the rules is not told otherwise");
    private static final int TIMEOUT_MS = 3_000;
    private static final int MEAN_PAUSE_MS = 300;
    /** About as long as a transaction takes on a healthy cluster. */
    private static final int TRANSACTION_MS = 15;

    private static final Set<ErrorCode> FINAL =
            EnumSet.of(ErrorCode.PRODUCER_FENCED, ErrorCode.STALE_PRODUCER_EPOCH, ErrorCode.TRANSACTION_ABORTABLE);

    final Scheduler.Lane lane;
    private final Bank bank;
    private final SimWorkerSupervisor supervisor;
    private final RandomGenerator random;
    private final Resender requests;
    /** The next sequence number for each account. */
    private final int[] sequences;

    private SimTransactor self;

    SimTransferWorker(Bank bank, SimWorkerSupervisor supervisor) {
        this.bank = bank;
        this.supervisor = supervisor;
        this.random = bank.cluster().random();
        this.lane = bank.cluster().scheduler().newLane();
        this.requests = new Resender(bank.cluster(), lane);
        this.sequences = new int[bank.accounts().size()];
    }

    /** Takes the transactional id first: until its predecessor is fenced, the group's offset can still move. */
    void start() {
        this.<ProducerEpoch>ask(
                bank.transactionLog(),
                (to, reply) -> SimTransactor.init(to, supervisor.id(), TIMEOUT_MS, reply),
                producer -> {
                    self = new SimTransactor(supervisor.id(), producer, supervisor.protocol());
                    supervisor.onTookId(this);
                    fetchPosition();
                },
                this::leave);
    }

    private void fetchPosition() {
        requests.nextStep();
        ask(bank.offsetsLog(), supervisor::fetchPosition, this::goOnAt, this::leave);
    }

    private void goOnAt(long position) {
        requests.nextStep();
        // Some workers leave one last transaction open, which only its timeout can end.
        if (!supervisor.hasOrderAt(position) || (supervisor.isClosed() && !oneIn(5))) {
            leave();
        } else {
            requests.later(random.nextBoolean() ? 0 : random.nextInt(4 * MEAN_PAUSE_MS), () -> read(position));
        }
    }

    private void read(long position) {
        this.<Order>ask(
                supervisor.orders(),
                (from, reply) -> supervisor.readOrder(from, position, reply),
                order -> begin(bank.begin(supervisor, position, order)),
                this::leave);
    }

    private void begin(Transfer transfer) {
        requests.nextStep();
        if (supervisor.protocol() == TransactionVersion.V2) {
            write(transfer);
            return;
        }
        var names = Stream.concat(transfer.postings.stream().map(this::accountOf), Stream.of(bank.offsetsLog()))
                .map(SimPartition::name)
                .toList();
        this.<Integer>ask(
                bank.transactionLog(),
                (to, reply) -> self.add(to, names, reply),
                added -> write(transfer),
                this::leave);
    }

    private void write(Transfer transfer) {
        requests.nextStep();
        int[] missing = {transfer.postings.size() + 1};
        Runnable onAck = () -> {
            if (--missing[0] == 0) {
                decide(transfer);
            }
        };
        for (Posting posting : transfer.postings) {
            SimPartition account = accountOf(posting);
            int sequence = sequences[posting.account()]++;
            this.<AppendInfo>ask(
                    account,
                    (to, reply) -> self.write(to, account.name(), sequence, posting.encode(), reply),
                    appended -> {
                        transfer.onAcked(posting, appended.baseOffset());
                        onAck.run();
                    },
                    () -> giveUp(transfer));
        }
        this.<String>ask(
                bank.offsetsLog(),
                (to, reply) ->
                        self.commitOffset(to, Bank.GROUP, supervisor.orders().name(), transfer.orderOffset + 1, reply),
                group -> onAck.run(),
                () -> giveUp(transfer));
        switch (random.nextInt(16)) {
            case 0 -> requests.later(random.nextInt(3), () -> giveUp(transfer));
            case 1 -> lane.schedule(random.nextInt(TRANSACTION_MS), this::leave);
            case 2, 3 -> lane.schedule(random.nextInt(TRANSACTION_MS), () -> supervisor.freeze(this));
            default -> {}
        }
    }

    private void decide(Transfer transfer) {
        if (supervisor.isClosed()) {
            leave();
            return;
        }
        // A stall ends either at about the same time as the timeout, or well after it.
        int stallMs = oneIn(20) ? TIMEOUT_MS + bank.cluster().pick(List.of(0, 500)) - random.nextInt(20) : 0;
        requests.later(stallMs, () -> end(transfer, !oneIn(4)));
    }

    /** With writes on their way, the older protocol is safe only under a new epoch. */
    private void giveUp(Transfer transfer) {
        if (supervisor.protocol() == TransactionVersion.V2) {
            end(transfer, false);
        } else {
            leave();
        }
    }

    private void end(Transfer transfer, boolean commit) {
        requests.nextStep();
        if (commit) {
            transfer.status = supervisor.hasFenced(this) ? Status.TOO_LATE : Status.IN_DOUBT;
        }
        this.<ProducerEpoch>ask(
                bank.transactionLog(),
                (to, reply) -> self.end(to, commit, reply),
                next -> onEnded(transfer, commit, next),
                commit ? () -> giveUp(transfer) : this::leave);
    }

    private void onEnded(Transfer transfer, boolean committed, ProducerEpoch next) {
        if (committed && transfer.status == Status.TOO_LATE) {
            throw FENCED.broken("%s committed %s".formatted(self, transfer));
        }
        transfer.status = committed ? Status.COMMITTED : Status.ABORTED;
        if (committed) {
            supervisor.onCommitted();
        }
        if (!next.equals(self.producer())) {
            Arrays.fill(sequences, 0);
            self = self.as(next);
        }
        // Sometimes fetch the offset again, as after a rebalance, while the markers are still on their way.
        if (oneIn(4)) {
            fetchPosition();
        } else {
            goOnAt(transfer.orderOffset + (committed ? 1 : 0));
        }
    }

    private void leave() {
        supervisor.onGone(this);
    }

    private <T> void ask(
            SimPartition partition,
            BiConsumer<SimBroker, Reply<T>> request,
            Consumer<T> onSuccess,
            Runnable onRefusedForGood) {
        requests.send(partition, request, onSuccess, code -> {
            if (code == ErrorCode.INVALID_TRANSACTION_STATE && !partition.equals(bank.transactionLog())) {
                throw NOT_BLAMED.broken("%s got %s from %s".formatted(self, code, partition.name()));
            }
            if (FINAL.contains(code)) {
                onRefusedForGood.run();
            }
        });
    }

    private SimPartition accountOf(Posting posting) {
        return bank.accounts().get(posting.account());
    }

    private boolean oneIn(int times) {
        return random.nextInt(times) == 0;
    }
}
