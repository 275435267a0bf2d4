package io.tideline.sim;

import io.tideline.loop.Reply;
import io.tideline.sim.Transfer.Posting;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * A {@code read_committed} consumer of the accounts. It reads from any broker that claims to lead, and checks each
 * answer.
 */
final class TransferChecker {
    private static final Invariant ONLY_COMMITTED = new Invariant("no open or aborted transaction is read");
    private static final Invariant NOTHING_PARTIAL = new Invariant("no partial transaction is read");
    private static final Invariant ALL_COMMITTED = new Invariant("every committed transaction is read");
    private static final Invariant SAME_TOTAL = new Invariant("the total never changes");
    private static final Invariant APPLIED_ONCE = new Invariant("every input is applied once");
    private static final int MEAN_PAUSE_MS = 400;
    /** The small sizes make fetches begin and end inside transactions. */
    private static final List<Integer> FETCH_BYTES = List.of(1, 300, 1 << 20, 1 << 20);

    private final Bank bank;
    private final SimCluster cluster;
    private final Scheduler.Lane lane;
    private final long[] positions;
    private final Map<Transfer, List<Posting>> seen = new LinkedHashMap<>();
    /**
     * Partitions get their markers one by one, so a transfer is checked only once this reader is past both postings.
     */
    private final Set<Transfer> unjudged = new LinkedHashSet<>();

    private final Map<SimWorkerSupervisor, Map<Long, Transfer>> applied = new HashMap<>();

    TransferChecker(Bank bank) {
        this.bank = bank;
        this.cluster = bank.cluster();
        this.lane = cluster.scheduler().newLane();
        this.positions = new long[bank.accounts().size()];
    }

    void start() {
        IntStream.range(0, positions.length).forEach(this::poll);
    }

    /** The partitions must have leaders. */
    boolean hasReadAll() {
        return IntStream.range(0, positions.length)
                .allMatch(account -> positions[account]
                        == bank.accounts().get(account).leadersLog().endOffset());
    }

    /** Call it once {@link #hasReadAll} holds. */
    void checkHasSeenExactly(Set<Transfer> committed) {
        for (Transfer transfer : bank.transfers()) {
            if (seen.containsKey(transfer) && !committed.contains(transfer)) {
                throw ONLY_COMMITTED.broken(transfer + " was read, but the logs have it as aborted");
            }
            if (committed.contains(transfer) && !seen.containsKey(transfer)) {
                throw ALL_COMMITTED.broken(transfer + " was passed over");
            }
        }
    }

    /** Checks that exactly the orders below the group's offset were applied. Call it once {@link #hasReadAll} holds. */
    void checkAppliedUpTo(SimWorkerSupervisor supervisor, long position) {
        List<Long> offsets = appliedAt(supervisor).keySet().stream().sorted().toList();
        if (!offsets.equals(LongStream.range(0, position).boxed().toList())) {
            throw APPLIED_ONCE.broken(
                    "%s is at offset %d, but has applied %s".formatted(supervisor.id(), position, offsets));
        }
    }

    @Override
    public String toString() {
        return seen.size() + " transfers read";
    }

    private void poll(int account) {
        fetch(account);
        lane.schedule(cluster.random().nextInt(2 * MEAN_PAUSE_MS), () -> poll(account));
    }

    private void fetch(int account) {
        SimPartition partition = bank.accounts().get(account);
        long from = positions[account];
        partition
                .supposedLeader()
                .ifPresent(broker -> partition.fetchCommitted(
                        broker,
                        from,
                        cluster.pick(FETCH_BYTES),
                        MEAN_PAUSE_MS,
                        // The next poll makes up for a failure.
                        Reply.of(read -> lane.execute(() -> onRead(account, from, read, broker)), failure -> {})));
    }

    private void onRead(int account, long from, CommittedRead read, SimBroker broker) {
        if (from != positions[account] || read.nextOffset() == from) {
            return;
        }
        if (read.nextOffset() > read.lastStableOffset()) {
            throw ONLY_COMMITTED.broken("%s went past its last stable offset: %s".formatted(broker, read));
        }
        for (String value : read.values()) {
            Posting posting = Posting.decode(account, value);
            Transfer transfer = bank.transferOf(posting);
            if (!transfer.mayBeCommitted()) {
                throw ONLY_COMMITTED.broken("%s gave out %s of %s".formatted(broker, posting, transfer));
            }
            seen.computeIfAbsent(transfer, first -> new ArrayList<>()).add(posting);
            unjudged.add(transfer);
        }
        positions[account] = read.nextOffset();
        for (Transfer transfer : List.copyOf(unjudged)) {
            if (transfer.liesBefore(positions)) {
                unjudged.remove(transfer);
                judge(transfer, seen.get(transfer));
            }
        }
        if (read.nextOffset() < read.lastStableOffset()) {
            fetch(account);
        }
    }

    private void judge(Transfer transfer, List<Posting> postings) {
        if (!postings.containsAll(transfer.postings)) {
            throw NOTHING_PARTIAL.broken("%s came as %s".formatted(transfer, postings));
        }
        if (postings.stream().mapToInt(Posting::amount).sum() != 0) {
            throw SAME_TOTAL.broken("%s came as %s".formatted(transfer, postings));
        }
        Transfer earlier = appliedAt(transfer.supervisor).putIfAbsent(transfer.orderOffset, transfer);
        if (earlier != null) {
            throw APPLIED_ONCE.broken("%s repeats %s".formatted(transfer, earlier));
        }
    }

    private Map<Long, Transfer> appliedAt(SimWorkerSupervisor supervisor) {
        return applied.computeIfAbsent(supervisor, first -> new HashMap<>());
    }
}
