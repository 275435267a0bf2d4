package io.tideline.replication.txn;

import io.tideline.log.Log;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.txn.TransactionCheck.TxnProducer;
import io.tideline.v1.ErrorCode;
import java.util.ArrayDeque;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The verification of transactional writes (KIP-890), which prevents hanging transactions. No transaction begins on a
 * partition unless its coordinator will end it. A write that would begin one waits for the coordinator's confirmation,
 * with that producer's later writes behind it. Their connections bound how many wait.
 */
final class TransactionVerifier {
    private static final long MIN_WAIT_MS = 1_000;
    private static final long MAX_WAIT_MS = 30_000;
    private static final long FIRST_PAUSE_MS = 2;
    private static final long LONGEST_PAUSE_MS = 100;
    private static final Set<ErrorCode> RETRIABLE = EnumSet.of(
            ErrorCode.CONCURRENT_TRANSACTIONS,
            ErrorCode.NOT_COORDINATOR,
            ErrorCode.COORDINATOR_LOADING,
            ErrorCode.UNAVAILABLE,
            ErrorCode.TIMED_OUT);

    private record Write(TxnProducer producer, long timeoutMs, Reply<TxnProducer> reply) {}

    private final PartitionName partition;
    private final Loop loop;
    private final Log log;
    private final TransactionCheck coordinator;
    private final Map<Long, ProducerQueue> queues = new TreeMap<>();

    TransactionVerifier(PartitionName partition, Loop loop, Log log, TransactionCheck coordinator) {
        this.partition = partition;
        this.loop = loop;
        this.log = log;
        this.coordinator = coordinator;
    }

    void admit(TxnProducer producer, long timeoutMs, Reply<TxnProducer> reply) {
        ProducerQueue queue = queues.get(producer.producerId());
        if (queue != null) {
            queue.waiting.add(new Write(producer, timeoutMs, reply));
        } else if (log.isInTransaction(producer.producerId(), producer.producerEpoch())) {
            reply.ok(producer);
        } else {
            queue = new ProducerQueue(producer.producerId());
            queues.put(producer.producerId(), queue);
            queue.waiting.add(new Write(producer, timeoutMs, reply));
            queue.proceed(null);
        }
    }

    /** A marker has landed that may have ended what the coordinator is about to confirm. */
    void onMarker(long producerId) {
        ProducerQueue queue = queues.get(producerId);
        if (queue != null && queue.verification != null) {
            queue.verification.overtaken = true;
        }
    }

    void close(ApiException notLeader) {
        for (ProducerQueue queue : List.copyOf(queues.values())) {
            queue.endVerification();
            while (!queue.waiting.isEmpty()) {
                queue.waiting.remove().reply().fail(notLeader);
            }
        }
        queues.clear();
    }

    /** One producer's writes, in the order they came. */
    private final class ProducerQueue {
        final long producerId;
        final Queue<Write> waiting = new ArrayDeque<>();

        @Nullable
        Verification verification;

        ProducerQueue(long producerId) {
            this.producerId = producerId;
        }

        /** Lets writes through, until one needs the coordinator. */
        void proceed(@Nullable TxnProducer confirmed) {
            endVerification();
            while (!waiting.isEmpty()) {
                Write next = waiting.element();
                TxnProducer producer = next.producer();
                if (producer.equals(confirmed) || log.isInTransaction(producerId, producer.producerEpoch())) {
                    waiting.remove().reply().ok(producer);
                    continue;
                }
                try {
                    log.checkProducerEpoch(producerId, producer.producerEpoch());
                } catch (ApiException fenced) {
                    waiting.remove().reply().fail(fenced);
                    continue;
                }
                Verification started = new Verification(this, producer, next.timeoutMs());
                verification = started;
                started.ask();
                return;
            }
            queues.remove(producerId);
        }

        void refuse(TxnProducer refused, ApiException failure) {
            endVerification();
            while (!waiting.isEmpty() && waiting.element().producer().equals(refused)) {
                waiting.remove().reply().fail(failure);
            }
            proceed(null);
        }

        void endVerification() {
            if (verification != null) {
                verification.deadline.cancel();
                verification = null;
            }
        }
    }

    /** One verification, which asks the coordinator until there is an answer to act on. */
    private final class Verification {
        final ProducerQueue queue;
        final TxnProducer producer;
        final Loop.Timer deadline;
        boolean overtaken;
        private long pauseMs = FIRST_PAUSE_MS;
        private String lastError = "It did not answer.";

        Verification(ProducerQueue queue, TxnProducer producer, long timeoutMs) {
            this.queue = queue;
            this.producer = producer;
            long waitMs = Math.max(MIN_WAIT_MS, Math.min(timeoutMs, MAX_WAIT_MS));
            this.deadline = loop.schedule(waitMs, () -> onTimeout(waitMs));
        }

        void ask() {
            overtaken = false;
            coordinator.confirm(
                    producer,
                    partition,
                    Reply.of(epoch -> onLoop(() -> onConfirmed(epoch)), failure -> onLoop(() -> onRefused(failure))));
        }

        private void onConfirmed(int coordinatorEpoch) {
            if (overtaken) {
                ask();
            } else if (coordinatorEpoch < lastMarkersCoordinator()) {
                // This coordinator is fenced: it has not heard that its successor has ended the transaction.
                onRefused(new ApiException(ErrorCode.NOT_COORDINATOR, "An earlier coordinator answered."));
            } else {
                queue.proceed(producer);
            }
        }

        private int lastMarkersCoordinator() {
            return log.producer(producer.producerId())
                    .map(known -> known.coordinatorEpoch().orElse(0))
                    .orElse(0);
        }

        private void onRefused(ApiException failure) {
            if (RETRIABLE.contains(failure.code())) {
                lastError = failure.getMessage();
                loop.schedule(pauseMs, () -> ifCurrent(this::ask));
                pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
            } else {
                // Whatever became of the coordinator's own write, this one has not happened.
                queue.refuse(producer, new ApiException(failure.code(), failure.getMessage()));
            }
        }

        private void onTimeout(long waitMs) {
            queue.refuse(
                    producer,
                    new ApiException(
                            ErrorCode.TIMED_OUT,
                            "%s stored nothing: the coordinator of '%s' did not confirm the transaction within %d ms. %s"
                                    .formatted(partition, producer.transactionalId(), waitMs, lastError)));
        }

        private void onLoop(Runnable task) {
            loop.execute(() -> ifCurrent(task));
        }

        private void ifCurrent(Runnable task) {
            if (equals(queue.verification)) {
                task.run();
            }
        }
    }
}
