package io.tideline.chaos.workload.bank;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tideline.client.TidelineException;
import io.tideline.client.TransactionException;
import io.tideline.client.TransactionException.Recovery;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** The driver of one {@link TransferWorker}, which injects a fault into one of its transactions every few seconds. */
final class WorkerSupervisor implements AutoCloseable {
    private enum Mishap {
        /** The worker aborts, and does the work again. */
        ABORT,
        /** The worker is abandoned without closing, and a successor takes over its id. */
        CRASH,
        /** The worker is abandoned, and its id with it, so that only the timeout can end its transaction. */
        VANISH,
        /** The worker freezes until a successor has taken over its id, and then carries on. */
        ZOMBIE,
        /** The worker freezes for longer than its transaction may last, and then carries on. */
        STALL
    }

    private static final int MEAN_QUIET_MS = 4_000;
    private static final int MAX_ABANDONED = 2;

    private final String name;
    private final Bank bank;
    private final Random random;
    private final Deque<Mishap> coming = new ArrayDeque<>();
    private final Deque<TransferWorker> abandoned = new ArrayDeque<>();

    private TransferWorker worker;
    private int idsUsed;
    private long mishapAtMs;
    private volatile boolean harmful;
    private volatile boolean stopping;

    WorkerSupervisor(String name, Bank bank, Random random) {
        this.name = name;
        this.bank = bank;
        this.random = random;
        this.worker = hire(name + "-" + ++idsUsed);
    }

    void setHarmful(boolean harmful) {
        this.harmful = harmful;
    }

    /** Lets the step in progress end, even if the cluster is away. */
    void stopRetrying() {
        stopping = true;
    }

    /** Runs at most one transaction. */
    void step() {
        try {
            if (!worker.post()) {
                return;
            }
            if (harmful && bank.site().history().nowMs() >= mishapAtMs) {
                suffer(nextMishap());
            } else {
                worker.sendOffsets();
                worker.commit(false);
            }
        } catch (TidelineException e) {
            recoverFrom(e);
        }
    }

    /** Every kind comes once before any comes again. */
    private Mishap nextMishap() {
        if (coming.isEmpty()) {
            List<Mishap> all = new ArrayList<>(List.of(Mishap.values()));
            Collections.shuffle(all, random);
            coming.addAll(all);
        }
        return coming.remove();
    }

    private void suffer(Mishap mishap) {
        // The fault comes with the postings queued, or stored, or stored together with the offsets.
        int progress = random.nextInt(3);
        boolean hasOffsets = progress == 2;
        if (progress > 0) {
            worker.flush();
        }
        if (hasOffsets) {
            worker.sendOffsets();
        }
        worker.note(mishap);
        try {
            switch (mishap) {
                case ABORT -> worker.abort();
                case CRASH -> abandonFor(worker.id());
                case VANISH -> abandonFor(name + "-" + ++idsUsed);
                case ZOMBIE -> haunt(hasOffsets);
                case STALL -> {
                    Uninterruptibles.sleepUninterruptibly(Bank.TRANSACTION_TIMEOUT.plusMillis(random.nextInt(200)));
                    carryOn(worker, hasOffsets, false);
                }
            }
        } finally {
            long pauseMs = Bank.TRANSACTION_TIMEOUT.toMillis() + random.nextInt(2 * MEAN_QUIET_MS);
            mishapAtMs = bank.site().history().nowMs() + pauseMs;
        }
    }

    private void haunt(boolean hasOffsets) {
        try (TransferWorker zombie = worker) {
            worker = hire(zombie.id());
            worker.begin();
            try {
                carryOn(zombie, hasOffsets, true);
            } catch (TransactionException expected) {
                zombie.onError(expected);
            }
        }
    }

    private static void carryOn(TransferWorker thawed, boolean hasOffsets, boolean fenced) {
        if (!hasOffsets) {
            thawed.sendOffsets();
        }
        thawed.commit(fenced);
    }

    private void abandonFor(String successorId) {
        abandoned.add(worker);
        worker = hire(successorId);
        if (abandoned.size() > MAX_ABANDONED) {
            abandoned.remove().close();
        }
    }

    private void recoverFrom(TidelineException error) {
        worker.onError(error);
        if (error instanceof TransactionException failure && failure.recovery() == Recovery.ABORT) {
            try {
                worker.abort();
                return;
            } catch (TransactionException e) {
                worker.onError(e);
            }
        }
        worker.close();
        worker = hire(worker.id());
        LockSupport.parkNanos(Bank.POLL.toNanos());
    }

    private TransferWorker hire(String id) {
        return new TransferWorker(id, bank, () -> stopping);
    }

    @Override
    public void close() {
        worker.close();
        abandoned.forEach(TransferWorker::close);
    }
}
