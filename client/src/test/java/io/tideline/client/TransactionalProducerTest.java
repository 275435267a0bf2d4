package io.tideline.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.client.TidelineException.Code;
import io.tideline.client.TransactionException.Recovery;
import io.tideline.client.fake.FakeBroker;
import io.tideline.client.fake.FakePartition;
import io.tideline.client.fake.FakeTransactions;
import io.tideline.model.ApiException;
import io.tideline.record.BatchView;
import io.tideline.v1.ErrorCode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TransactionalProducerTest extends ClientTestBase {
    private static final TopicPartition FIRST = new TopicPartition("orders", 0);

    private final List<FakePartition> orders = cluster.createTopic("orders", 2);
    private final FakeTransactions coordinator = cluster.transactions;
    private final List<Producer> producers = new ArrayList<>();

    @AfterEach
    void closeProducers() {
        producers.forEach(producer -> producer.close(Duration.ZERO));
    }

    @Test
    void eachTransactionHasItsOwnEpochAndNeverLingers() {
        coordinator.firstEpoch = Short.MAX_VALUE - 2;
        Producer producer = producer("linger.ms=100000");
        for (int i = 0; i < 3; i++) {
            producer.beginTransaction();
            var sent = List.of(send(producer, 0, "a" + i), send(producer, 1, "b" + i));
            producer.commitTransaction();
            assertThat(sent).allSatisfy(send -> assertThat(send).isCompleted());
            cluster.coordinatorPartition().moveTo(i + 1);
        }

        assertThat(coordinator.decisions).containsExactly("commit 7/32765", "commit 7/32766", "commit 8/0");
        assertThat(stampsOf(1)).containsExactly("7/32765#0", "7/32766#0", "8/0#0");
        assertThat(orders.get(0).batches()).allMatch(BatchView::isTransactional);
    }

    @Test
    void anEmptyTransactionAsksNobody() {
        Producer producer = begun();
        cluster.brokers().forEach(FakeBroker::freeze);
        producer.commitTransaction();
        producer.beginTransaction();
        producer.abortTransaction();
        cluster.brokers().forEach(FakeBroker::thaw);

        producer.beginTransaction();
        commit(producer, "a");
        assertThat(coordinator.decisions).containsExactly("commit 7/0");
    }

    @Test
    void aSendThatFailedUnnoticedStopsTheCommit() {
        Producer producer = begun("max.request.size=1000");
        send(producer, 0, "small").join();
        send(producer, 0, "x".repeat(2000));

        assertFails(failureOf(send(producer, 0, "in vain")), Code.TRANSACTION_ABORTED, Recovery.ABORT);
        assertFails(failureOf(producer::commitTransaction), Code.RECORD_TOO_LARGE, Recovery.ABORT);
        assertFails(failureOf(producer::commitTransaction), Code.RECORD_TOO_LARGE, Recovery.ABORT);
        producer.abortTransaction();
        producer.beginTransaction();
        commit(producer, "next");
        assertThat(coordinator.decisions).containsExactly("abort 7/0", "commit 7/1");
    }

    @Test
    void aGapInTheSequenceRaisesNoEpoch() {
        Producer producer = begun("batch.size=0");
        cluster.broker(1).refusal = new ApiException(ErrorCode.OUT_OF_ORDER_SEQUENCE, "A gap.");
        send(producer, 0, "a");
        send(producer, 0, "b");

        assertThat(((TransactionException) failureOf(producer::commitTransaction)).recovery())
                .isEqualTo(Recovery.ABORT);
        assertThat(cluster.broker(1).produceMessages).hasValue(1);
        cluster.broker(1).refusal = null;
        producer.abortTransaction();
        producer.beginTransaction();
        commit(producer, "c");
        assertThat(stampsOf(0)).containsExactly("7/1#0");
    }

    @Test
    void abortFailsWhatIsQueuedOrInFlightAndNoneOfItJoinsTheNext() {
        Producer producer = begun("batch.size=0");
        send(producer, 1, "stored").join();
        cluster.broker(2).freeze();
        var late =
                numbers(0, 20).stream().map(value -> send(producer, 1, value)).toList();
        var parked = producer.send(ProducerRecord.of("missing", bytes("parked")));
        await().until(() -> cluster.broker(2).deferredCount() > 0);

        producer.abortTransaction();
        assertThat(parked).isCompletedExceptionally();
        late.forEach(send -> assertFails(failureOf(send), Code.TRANSACTION_ABORTED, Recovery.ABORT));
        producer.beginTransaction();
        var next = send(producer, 1, "next");
        cluster.broker(2).thaw();
        producer.commitTransaction();

        assertThat(next).isCompleted();
        assertThat(orders.get(1).values()).containsExactly("stored", "next");
    }

    @Test
    void aRetryWithinATransactionStoresOnce() {
        Producer producer = begun();
        cluster.broker(2).losesResults = true;
        var sent = send(producer, 1, "a");
        await().until(() -> !orders.get(1).values().isEmpty());
        orders.get(1).moveTo(3);
        cluster.broker(2).kill();
        producer.commitTransaction();

        assertThat(sent).isCompleted();
        assertThat(orders.get(1).values()).containsExactly("a");
    }

    @Test
    void aCommitInDoubtCanOnlyBeRetried() {
        Producer producer = producer("default.api.timeout.ms=500");
        await().ignoreException(TransactionException.class).untilAsserted(producer::beginTransaction);
        send(producer, 0, "a").join();
        coordinator.losesAnswers = true;

        TidelineException doubt =
                await().until(() -> failureOf(producer::commitTransaction), TidelineException::isOutcomeUnknown);
        assertFails(doubt, Code.TIMED_OUT, Recovery.RETRY);

        assertThatIllegalStateException()
                .isThrownBy(producer::abortTransaction)
                .withMessageContaining("may have been committed");
        assertThatIllegalStateException().isThrownBy(producer::beginTransaction);
        assertThatIllegalStateException()
                .isThrownBy(() -> send(producer, 0, "b").join());

        coordinator.losesAnswers = false;
        await().ignoreException(TransactionException.class).untilAsserted(producer::commitTransaction);
        assertThat(coordinator.decisions).singleElement().asString().startsWith("commit");
    }

    @Test
    void beingFencedDoesNotSettleADoubt() {
        Producer producer = begun();
        send(producer, 0, "a");
        // Unlike the future, this waits until the transaction has counted the send, so that the commit is sent at once.
        producer.flush();
        coordinator.losesAnswers = true;
        Thread.currentThread().interrupt();
        assertFails(failureOf(producer::commitTransaction), Code.INTERRUPTED, Recovery.RETRY);
        assertThat(Thread.interrupted()).isTrue();
        begun();

        TidelineException fenced = failureOf(producer::commitTransaction);
        assertFails(fenced, Code.PRODUCER_FENCED, Recovery.CLOSE);
        assertThat(fenced.isOutcomeUnknown()).isTrue();
    }

    @Test
    void aProducerOutlivesItsTransactionsTimeout() {
        Producer producer = begun();
        send(producer, 0, "a").join();
        coordinator.timeOut();
        assertFails(failureOf(producer::commitTransaction), Code.TRANSACTION_ABORTED, Recovery.ABORT);
        producer.abortTransaction();

        producer.beginTransaction();
        send(producer, 0, "b").join();
        coordinator.timeOut();
        TidelineException late = failureOf(send(producer, 0, "late"));
        assertFails(late, Code.TRANSACTION_ABORTED, Recovery.ABORT);
        assertThat(late).hasMessageContaining("transaction.timeout.ms (60000)");
        producer.abortTransaction();

        producer.beginTransaction();
        commit(producer, "c");
        assertThat(stampsOf(0)).containsExactly("7/0#0", "7/1#0", "7/2#0");
    }

    @Test
    void aFencedProducerCanOnlyClose() {
        Producer zombie = begun();
        send(zombie, 0, "a").join();
        Producer successor = begun();

        assertFails(failureOf(send(zombie, 0, "b")), Code.TRANSACTION_ABORTED, Recovery.ABORT);
        assertFails(failureOf(zombie::abortTransaction), Code.PRODUCER_FENCED, Recovery.CLOSE);
        assertFails(failureOf(zombie::beginTransaction), Code.PRODUCER_FENCED, Recovery.CLOSE);
        assertFails(failureOf(send(zombie, 0, "c")), Code.PRODUCER_FENCED, Recovery.CLOSE);
        commit(successor, "d");
        assertThat(orders.get(0).values()).containsExactly("a", "d");
    }

    @Test
    void offsetsGoWithTheTransactionAndTheirRefusalDoomsIt() {
        try (Consumer consumer = Consumer.create(cluster.settings("group.id=g", "enable.auto.commit=false"))) {
            Producer producer = begun();
            producer.sendOffsets(Map.of(FIRST, 5L), consumer.membership());
            producer.commitTransaction();
            assertThat(cluster.group.lastTransaction.getProducerId()).isEqualTo(7);
            assertThat(cluster.group.offsets()).isEqualTo(Map.of(0, 5L));

            producer.beginTransaction();
            cluster.group.commitRefusal = ErrorCode.FENCED_MEMBER;
            assertFails(
                    failureOf(() -> producer.sendOffsets(Map.of(FIRST, 6L), consumer.membership())),
                    Code.PARTITIONS_LOST,
                    Recovery.ABORT);
            assertFails(failureOf(producer::commitTransaction), Code.PARTITIONS_LOST, Recovery.ABORT);
            producer.abortTransaction();
            assertThat(coordinator.decisions).containsExactly("commit 7/0", "abort 7/1");
        }
    }

    @Test
    void threadsThatRaceTheEndsAreInOneTransactionOrRefused() {
        Producer producer = begun("buffer.memory=4096", "batch.size=200");
        var stopping = new AtomicBoolean();
        var accepted = new ConcurrentLinkedQueue<CompletableFuture<RecordMetadata>>();
        var sender = CompletableFuture.runAsync(() -> {
            while (!stopping.get()) {
                try {
                    accepted.add(send(producer, 0, "racing"));
                } catch (IllegalStateException betweenTransactions) {
                    Thread.onSpinWait();
                }
            }
        });
        for (int i = 0; i < 15; i++) {
            send(producer, 0, "own").join();
            producer.abortTransaction();
            producer.beginTransaction();
            commit(producer, "own");
            producer.beginTransaction();
        }
        stopping.set(true);
        sender.join();
        producer.commitTransaction();

        assertThat(accepted).allMatch(CompletableFuture::isDone);
        assertThat(coordinator.decisions)
                .filteredOn(each -> each.startsWith("commit"))
                .hasSizeBetween(15, 16);
    }

    @Test
    void closeAbortsWhatIsOpenUnlessThereIsNoTime() {
        Producer hasty = begun();
        send(hasty, 0, "a").join();
        hasty.close(Duration.ZERO);
        Producer tidy = begun("linger.ms=100000");
        var queued = send(tidy, 0, "b");
        tidy.close();

        assertThat(queued).isDone();
        assertThat(coordinator.decisions).containsExactly("abort 7/1");
    }

    @Test
    void misuseIsExplained() {
        Producer producer = producer();
        assertThatIllegalStateException()
                .isThrownBy(() -> send(producer, 0, "a").join())
                .withMessageContaining("beginTransaction");
        assertThatIllegalStateException().isThrownBy(producer::commitTransaction);
        assertThatIllegalStateException().isThrownBy(producer::abortTransaction);
        producer.beginTransaction();
        assertThatIllegalStateException().isThrownBy(producer::beginTransaction).withMessageContaining("open already");
        cluster.broker(1).freeze();
        var fromCallback = send(producer, 0, "a").thenRun(producer::commitTransaction);
        cluster.broker(1).thaw();
        assertThatThrownBy(fromCallback::join).hasMessageContaining("A callback cannot");
        producer.commitTransaction();

        assertThatIllegalStateException()
                .isThrownBy(producer("transactional.id=")::beginTransaction)
                .withMessageContaining("transactional.id");
        assertThat(failureOf(() -> producer("acks=1")).code()).isEqualTo(Code.INVALID_SETTING);
        coordinator.refusal = ErrorCode.INVALID_TRANSACTION_TIMEOUT;
        assertFails(failureOf(producer()::beginTransaction), Code.INVALID_SETTING, Recovery.CLOSE);
    }

    private Producer producer(String... pairs) {
        Map<String, String> settings = cluster.settings(pairs);
        settings.putIfAbsent("transactional.id", "teller");
        Producer producer = Producer.create(settings);
        producers.add(producer);
        return producer;
    }

    private Producer begun(String... pairs) {
        Producer producer = producer(pairs);
        producer.beginTransaction();
        return producer;
    }

    private static CompletableFuture<RecordMetadata> send(Producer producer, int partition, String value) {
        return producer.send(ProducerRecord.of("orders", bytes(value)).withPartition(partition));
    }

    private static void commit(Producer producer, String value) {
        var sent = send(producer, 0, value);
        producer.commitTransaction();
        assertThat(sent).isCompleted();
    }

    private List<String> stampsOf(int partition) {
        return orders.get(partition).batches().stream()
                .map(batch -> batch.producerId() + "/" + batch.producerEpoch() + "#" + batch.baseSequence())
                .toList();
    }

    private static void assertFails(TidelineException failure, Code code, Recovery recovery) {
        assertThat(failure.code()).as(failure.getMessage()).isEqualTo(code);
        assertThat(failure)
                .isInstanceOfSatisfying(
                        TransactionException.class,
                        typed -> assertThat(typed.recovery()).isEqualTo(recovery));
    }
}
