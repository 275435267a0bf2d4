package io.tideline.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tideline.client.TidelineException.Code;
import io.tideline.client.fake.FakeBroker;
import io.tideline.client.fake.FakePartition;
import io.tideline.model.ApiException;
import io.tideline.record.BatchView;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProducerTest extends ClientTestBase {
    private final FakePartition orders = cluster.createTopic("orders", 1).get(0);
    private final FakeBroker leader = cluster.broker(1);
    private final SimpleMeterRegistry meters = new SimpleMeterRegistry();
    private Producer producer;

    private void start(String... settings) {
        producer = Producer.create(cluster.settings(settings), meters);
    }

    @AfterEach
    void closeProducer() {
        producer.close(Duration.ZERO);
    }

    private CompletableFuture<RecordMetadata> send(String value) {
        return producer.send(ProducerRecord.of("orders", bytes(value)));
    }

    private List<CompletableFuture<RecordMetadata>> send(int from, int to) {
        return numbers(from, to).stream().map(this::send).toList();
    }

    private static List<Long> offsetsOf(List<CompletableFuture<RecordMetadata>> sends) {
        return sends.stream().map(send -> send.join().offset().orElseThrow()).toList();
    }

    private static List<Long> range(long from, long to) {
        return LongStream.range(from, to).boxed().toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "gzip", "snappy", "lz4", "zstd"})
    void storesRecordsInOrderWithinASmallBufferAndFreesIt(String codec) {
        start("compression.type=" + codec, "batch.size=512", "buffer.memory=4096");
        var sends = send(0, 3_000);
        producer.flush();

        assertThat(sends).allMatch(CompletableFuture::isDone);
        assertThat(offsetsOf(sends)).isEqualTo(range(0, 3_000));
        assertThat(orders.values()).isEqualTo(numbers(0, 3_000));
        assertThat(orders.batches())
                .allMatch(batch -> batch.compression().toString().equals(codec));
        assertThat(meters.get("tideline.producer.buffer.bytes").gauge().value()).isZero();
        assertThat(meters.get("tideline.producer.records")
                        .tag("outcome", "stored")
                        .counter()
                        .count())
                .isEqualTo(3_000);
    }

    @Test
    void keepsEachThreadsOrderWhenShared() {
        start("batch.size=256", "buffer.memory=2048", "linger.ms=0");
        var threads = IntStream.range(0, 4)
                .mapToObj(t -> CompletableFuture.runAsync(
                        () -> send(t * 1_000, (t + 1) * 1_000), task -> new Thread(task).start()))
                .toList();
        threads.forEach(CompletableFuture::join);
        producer.close();

        for (int t = 0; t < 4; t++) {
            int thread = t;
            assertThat(orders.values().stream().filter(value -> Integer.parseInt(value) / 1_000 == thread))
                    .isEqualTo(numbers(t * 1_000, (t + 1) * 1_000));
        }
    }

    @Test
    void theCallerMayReuseItsArrayEvenBeforeTheTopicIsKnown() {
        start();
        byte[] value = bytes("a");
        producer.send(ProducerRecord.of("orders", value));
        value[0] = 'b';
        producer.send(ProducerRecord.of("orders", value)).join();
        assertThat(orders.values()).containsExactly("a", "b");
    }

    @Test
    void flushSendsLingeringBatchesOfOneBrokerTogether() {
        cluster.createTopic("wide", 30);
        start("linger.ms=100000");
        for (int round = 0; round < 2; round++) {
            leader.produceMessages.set(0);
            for (int partition = 0; partition < 30; partition += 3) {
                producer.send(ProducerRecord.of("wide", bytes("v")).withPartition(partition));
            }
            producer.flush();
        }
        // A flush that begins in the middle of a turn splits the batches once.
        assertThat(leader.produceMessages).hasValueBetween(1, 2);
    }

    @Test
    void spreadsUnkeyedRecordsAndKeepsAKeyTogether() {
        var partitions = cluster.createTopic("wide", 3);
        start("batch.size=0");
        for (int i = 0; i < 6; i++) {
            producer.send(ProducerRecord.of("wide", bytes("v"))).join();
        }
        assertThat(partitions).allMatch(partition -> partition.values().size() == 2);
        assertThat(IntStream.range(0, 6)
                        .map(i -> producer.send(ProducerRecord.of("wide", bytes("key"), null))
                                .join()
                                .partition())
                        .distinct())
                .hasSize(1);
    }

    @Test
    void acksZeroSucceedsWithoutAnOffsetAndCloseWaitsForTheBroker() {
        start("acks=0", "batch.size=128");
        var sends = send(0, 500);
        producer.close();
        assertThat(sends).allMatch(send -> send.join().offset().isEmpty());
        assertThat(orders.values()).isEqualTo(numbers(0, 500));
    }

    // T1
    @Test
    void batchesWhoseAcksDiedWithTheLeaderAreStoredOnce() {
        start("batch.size=0");
        send("0").join();
        leader.losesResults = true;
        var sends = send(1, 20);
        await().until(() -> orders.values().size() == 6);

        leader.kill();
        orders.moveTo(2);

        assertThat(offsetsOf(sends)).isEqualTo(range(1, 20));
        assertThat(orders.values()).isEqualTo(numbers(0, 20));
    }

    @Test
    void storesEverythingOnceWhileLeadershipKeepsMoving() {
        start("batch.size=100", "linger.ms=0");
        List<Long> completed = new CopyOnWriteArrayList<>();
        for (int round = 0; round < 20; round++) {
            int stored = round * 50;
            send(stored, stored + 50)
                    .forEach(send ->
                            send.thenAccept(at -> completed.add(at.offset().orElseThrow())));
            await().until(() -> completed.size() >= stored);
            orders.moveTo(round % 3 + 1);
        }
        producer.flush();
        assertThat(orders.values()).isEqualTo(numbers(0, 1_000));
        assertThat(completed).containsExactlyInAnyOrderElementsOf(range(0, 1_000));
    }

    // Z7
    @Test
    void leavesAFrozenLeaderOnceAnotherIsElected() {
        start();
        send("0").join();
        leader.freeze();
        var stuck = send("1");
        await().until(() -> leader.deferredCount() > 0);
        orders.moveTo(3);
        assertThat(stuck.join().offset()).hasValue(1);
    }

    @Test
    void hearsOfANewLeaderWhileIdleThoughABrokerThatItWatchesIsFrozen() {
        start();
        send("0").join();
        await().until(() -> watchedBrokers().size() == 2);
        FakeBroker frozen = watchedBrokers().get(0);
        FakeBroker witness = watchedBrokers().get(1);
        frozen.freeze();
        int sentToOldLeader = leader.produceMessages.get();

        orders.moveTo(frozen == cluster.broker(3) ? 2 : 3);
        cluster.announceMoves();
        await().until(witness::isWatched);

        assertThat(send("1").join().offset()).hasValue(1);
        assertThat(leader.produceMessages).hasValue(sentToOldLeader);
    }

    private List<FakeBroker> watchedBrokers() {
        return cluster.brokers().stream().filter(FakeBroker::isWatched).toList();
    }

    @Test
    void ridesOutARestartOfTheWholeCluster() {
        start();
        send("0").join();
        leader.losesResults = true;
        var sends = send(1, 100);
        await().until(() -> orders.values().size() > 1);
        cluster.brokers().forEach(FakeBroker::kill);
        await().until(() ->
                meters.get("tideline.producer.attempts.failed").counter().count() > 0);
        leader.losesResults = false;
        cluster.brokers().forEach(FakeBroker::start);

        assertThat(offsetsOf(sends)).isEqualTo(range(1, 100));
        assertThat(orders.values()).isEqualTo(numbers(0, 100));
    }

    @Test
    void batchesThatGetNoAnswerHoldUpNoOtherPartitionAndThenTimeOut() {
        List<FakePartition> wide = cluster.createTopic("wide", 30);
        start("linger.ms=0", "delivery.timeout.ms=3000");
        send("before").join();
        leader.losesResults = true;
        List<CompletableFuture<RecordMetadata>> unanswered = new ArrayList<>();
        for (int partition = 0; partition < 30; partition += 3) {
            unanswered.add(producer.send(ProducerRecord.of("wide", bytes("v")).withPartition(partition)));
            FakePartition stored = wide.get(partition);
            await().pollInterval(Duration.ofMillis(5))
                    .until(() -> !stored.values().isEmpty());
        }
        leader.losesResults = false;

        assertThat(send("after").join().offset()).hasValue(1);
        assertThat(failureOf(unanswered.get(0)).code()).isEqualTo(Code.TIMED_OUT);
    }

    @Test
    void aTimeoutNamesItsLastCauseAndLaterSendsSucceed() {
        start("delivery.timeout.ms=2000");
        send("before").join();
        leader.refusal = new ApiException(ErrorCode.NOT_ENOUGH_REPLICAS, "1 in sync, but min.insync.replicas is 2.");

        TidelineException failure = failureOf(send("refused"));

        assertThat(failure.code()).isEqualTo(Code.TIMED_OUT);
        assertThat(failure).hasMessageContainingAll("delivery.timeout.ms", "min.insync.replicas");
        leader.refusal = null;
        send("after").join();
        assertThat(orders.values()).containsExactly("before", "after");
        assertThat(orders.batches()).extracting(BatchView::producerEpoch).containsExactly((short) 0, (short) 1);
    }

    @Test
    void aTimeoutDoesNotBlameABrokerThatIsNoLongerInTheWay() {
        start("delivery.timeout.ms=3000");
        send("0").join();
        cluster.brokers().forEach(broker -> broker.losesResults = true);
        var stuck = send("1");
        await().until(() -> orders.values().size() == 2);
        leader.kill();
        await().until(() ->
                meters.get("tideline.producer.attempts.failed").counter().count() > 0);
        orders.moveTo(2);

        assertThat(failureOf(stuck)).hasMessageContaining("The leader of orders-0 is not answering");
        assertThat(failureOf(stuck).isOutcomeUnknown()).isTrue();
    }

    @Test
    void closingTellsWhatWasNeverSentFromWhatMayBeStored() {
        start("batch.size=0", "max.in.flight.requests.per.connection=1");
        send("0").join();
        leader.losesResults = true;
        var sends = send(1, 3);
        await().until(() -> orders.values().size() == 2);

        producer.close(Duration.ZERO);

        assertThat(sends).extracting(send -> failureOf(send).isOutcomeUnknown()).containsExactly(true, false);
        assertThatIllegalStateException().isThrownBy(() -> send("late"));
    }

    @Test
    void aRefusedBatchFailsAloneAndCertainly() {
        start("batch.size=0");
        send("0").join();
        var refused = send("x".repeat(200_000));
        var behind = send(1, 10);

        assertThat(failureOf(refused).code()).isEqualTo(Code.RECORD_TOO_LARGE);
        assertThat(failureOf(refused).isOutcomeUnknown()).isFalse();
        assertThat(offsetsOf(behind)).isEqualTo(range(1, 10));
    }

    @Test
    void refusesWhatCannotBeSent() {
        start("max.request.size=1000");
        assertThat(failureOf(send("x".repeat(1_000)))).hasMessageContaining("max.request.size is 1000");
        assertThat(failureOf(producer.send(ProducerRecord.of("../x", null))).code())
                .isEqualTo(Code.INVALID_TOPIC_NAME);
        assertThat(failureOf(producer.send(ProducerRecord.of("nope", null))).code())
                .isEqualTo(Code.UNKNOWN_TOPIC_OR_PARTITION);
        assertThat(failureOf(producer.send(ProducerRecord.of("orders", null).withPartition(1))))
                .hasMessageContaining("no partition 1");
        assertThat(send("fine").join().offset()).hasValue(0);
    }

    @Test
    void aFullBufferFailsTheSendAfterMaxBlock() {
        start("batch.size=1024", "buffer.memory=2048", "max.block.ms=10");
        send("0").join();
        leader.freeze();
        send("x".repeat(900));
        send("x".repeat(900));

        TidelineException failure = failureOf(send("x".repeat(900)));

        assertThat(failure).hasMessageContainingAll("buffer.memory", "max.block.ms");
        assertThat(failure.isOutcomeUnknown()).isFalse();
    }

    @Test
    void aCallbackMaySendAndCloseButNeverWaits() {
        start("batch.size=1024", "buffer.memory=1024");
        leader.freeze();
        List<CompletableFuture<RecordMetadata>> nested = new ArrayList<>();
        var done = send("first").thenRun(() -> {
            IntStream.range(0, 3).forEach(i -> nested.add(send("x".repeat(900))));
            assertThatIllegalStateException().isThrownBy(producer::flush);
            producer.close();
        });
        leader.thaw();
        done.join();

        assertThat(offsetsOf(nested.subList(0, 2))).containsExactly(1L, 2L);
        assertThat(failureOf(nested.get(2))).hasMessageContaining("callback");
    }

    @Test
    void aCallbackThatWaitsForASendFailsAtOnceAndTheProducerGoesOn() {
        start();
        leader.freeze();
        var first = send("0");
        var done = first.thenRun(() -> {
            var nested = send("1");
            List<ThrowingCallable> waits = List.of(
                    nested::join,
                    nested::get,
                    () -> nested.get(1, TimeUnit.HOURS),
                    nested.thenApply(RecordMetadata::offset)::join);
            waits.forEach(
                    wait -> assertThatIllegalStateException().isThrownBy(wait).withMessageContaining("callback"));
            assertThat(first.join().offset()).hasValue(0);
        });
        leader.thaw();
        // A thread that joins may run the callback itself, so this one only watches.
        await().until(done::isDone);
        done.join();
        producer.close();

        assertThat(orders.values()).containsExactly("0", "1");
    }

    @Test
    @Tag("full")
    void aCallbackThatWaitsForAllOfItsSendsFailsAndTheProducerGoesOn() {
        start("delivery.timeout.ms=3000");
        leader.freeze();
        var done = send("0")
                .thenRun(() -> CompletableFuture.allOf(send("1"), send("2")).join());
        leader.thaw();
        await().until(done::isDone);

        assertThatThrownBy(done::join).cause().isInstanceOfSatisfying(TidelineException.class, failure -> {
            assertThat(failure).hasMessageContaining("callback blocks");
            assertThat(failure.isOutcomeUnknown()).isTrue();
        });
        send("3").join();
        assertThat(orders.values()).containsExactly("0", "3");
    }

    @Test
    @Tag("full")
    void aCallbackThatWaitsForSomethingElseFailsNoSend() {
        start();
        leader.freeze();
        var second = send("0").thenCompose(stored -> {
            var sent = send("1");
            takeMillis(1_500);
            return sent;
        });
        leader.thaw();

        assertThat(second.join().offset()).hasValue(1);
    }

    @Test
    @Tag("full")
    void slowCallbacksFailNoSendThoughTheyOutlastTheDeliveryTimeout() {
        start("delivery.timeout.ms=3000", "linger.ms=2000");
        var callbacks = send(0, 20).stream()
                .map(send -> send.whenComplete((stored, failure) -> takeMillis(200)))
                .toList();

        producer.flush();

        assertThat(offsetsOf(callbacks)).isEqualTo(range(0, 20));
    }

    private static void takeMillis(long millis) {
        new CompletableFuture<>()
                .completeOnTimeout("done", millis, TimeUnit.MILLISECONDS)
                .join();
    }

    @ParameterizedTest
    @Tag("full")
    @ValueSource(booleans = {false, true})
    void closeAndFlushFailTheSendsThatABlockedCallbackHoldsUp(boolean flushes) {
        start("batch.size=0", "delivery.timeout.ms=" + (flushes ? 3_000 : 120_000));
        leader.freeze();
        var blocked = new CompletableFuture<Void>();
        var release = new CompletableFuture<Void>();
        send("0").whenComplete((stored, failure) -> {
            blocked.complete(null);
            release.join();
        });
        var later = send("1");
        leader.thaw();
        blocked.join();

        if (flushes) {
            producer.flush();
        } else {
            producer.close(Duration.ZERO);
        }

        assertThat(failureOf(later)).hasMessageContaining("callback blocks");
        release.complete(null);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aSendFailsWithItsLastErrorOnceItsRetriesAreUsedUp(int retries) {
        start("retries=" + retries);
        leader.refusal = new ApiException(ErrorCode.NOT_ENOUGH_REPLICAS, "Too few replicas.");
        TidelineException failure = failureOf(send("refused"));

        assertThat(failure.code()).isEqualTo(Code.NOT_ENOUGH_REPLICAS);
        assertThat(failure).hasMessageContainingAll("retries=" + retries, "Too few replicas.");
        assertThat(failure.isOutcomeUnknown()).isFalse();
        assertThat(leader.produceMessages).hasValue(retries + 1);

        leader.refusal = null;
        send("next").join();
        assertThat(orders.values()).containsExactly("next");
    }

    @Test
    void aFirstSendOutlastsBrokersThatAreTooBusyToAnswerInTime() {
        cluster.brokers().forEach(FakeBroker::freeze);
        start("socket.connection.setup.timeout.ms=200");
        var first = send("0");
        await().until(() -> first.isDone() || leader.deferredCount() >= 4);
        cluster.brokers().forEach(FakeBroker::thaw);

        assertThat(offsetsOf(List.of(first))).containsExactly(0L);
    }

    @Test
    void followsATopicThatIsDeletedAndCreatedAgain() {
        start();
        send("old").join();
        cluster.deleteTopic("orders");
        assertThat(failureOf(send("lost")).code()).isEqualTo(Code.UNKNOWN_TOPIC_OR_PARTITION);

        FakePartition second = cluster.createTopic("orders", 1).get(0);
        send("new").join();
        FakePartition third = cluster.createTopic("orders", 1).get(0);
        send("newer").join();

        assertThat(second.values()).containsExactly("new");
        assertThat(third.values()).containsExactly("newer");
        assertThat(meters.get("tideline.producer.state.losses").counter().count())
                .isEqualTo(1);
    }

    @Test
    void failsPromptlyIfNoBootstrapAddressAnswers() {
        cluster.brokers().forEach(FakeBroker::kill);
        start();
        TidelineException failure = failureOf(send("0"));
        assertThat(failure.code()).isEqualTo(Code.UNAVAILABLE);
        assertThat(failure.isOutcomeUnknown()).isFalse();
    }

    @Test
    void keepsTryingABootstrapAddressThatClosesItsConnections() throws IOException {
        try (var full = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            full.setSoTimeout(10_000);
            start("bootstrap.servers=127.0.0.1:" + full.getLocalPort());
            var sent = send("0");

            for (int i = 0; i < 5; i++) {
                full.accept().close();
            }

            assertThat(sent).isNotDone();
        }
    }

    @Test
    void saysSoWhenOnlyTheAdvertisedAddressIsWrong() {
        FakeBroker gone = cluster.broker(3);
        gone.kill();
        cluster.brokers().forEach(broker -> broker.advertisedPort = gone.advertisedPort);
        start("bootstrap.servers=" + leader.address());

        assertThat(failureOf(send("0")))
                .hasMessageContaining(
                        "The bootstrap address %s answers, but the cluster advertises %s",
                        leader.address(), gone.address());
    }
}
