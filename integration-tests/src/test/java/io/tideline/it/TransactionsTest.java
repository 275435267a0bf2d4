package io.tideline.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.ObjectArrays;
import io.tideline.client.Consumer;
import io.tideline.client.ConsumerRecord;
import io.tideline.client.Producer;
import io.tideline.client.TidelineException.Code;
import io.tideline.client.TransactionDescription.State;
import io.tideline.client.TransactionException;
import io.tideline.client.TransactionException.Recovery;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Tideline's own producer and commands, against real brokers. */
@Tag("full")
class TransactionsTest extends SharedClusterTestBase {
    private TestTopic topic;
    private String id;

    @BeforeEach
    void createTopic() {
        topic = cluster.createTopic(2);
        id = "writer-of-" + topic.name();
    }

    @Test
    void recordsAndOffsetsCountOnlyIfTheirOwnProducerCommits() {
        TestTopic input = cluster.createTopic(1);
        input.write("order");
        try (Producer first = producer();
                Producer successor = producer();
                Consumer consumer = cluster.consumer(
                        Map.of("group.id", id, "enable.auto.commit", "false", "auto.offset.reset", "earliest"))) {
            consumer.subscribe(List.of(input.name()));
            assertThat(consumer.poll(Eventually.PATIENCE)).hasSize(1);
            var consumed = Map.of(input.partition(0), 1L);

            write(first, "committed");
            first.commitTransaction();
            write(first, "aborted");
            first.sendOffsets(consumed, consumer.membership());
            first.abortTransaction();

            write(first, "ended by an operator");
            assertThat(cluster.admin().abortTransaction(id)).isTrue();
            assertFails(first::commitTransaction, Code.TRANSACTION_ABORTED, Recovery.ABORT);
            first.abortTransaction();

            write(first, "fenced");
            first.sendOffsets(consumed, consumer.membership());
            write(successor, "succeeded");
            assertFails(first::commitTransaction, Code.PRODUCER_FENCED, Recovery.CLOSE);
            assertThat(consumer.committed(consumed.keySet())).isEmpty();

            successor.sendOffsets(consumed, consumer.membership());
            successor.commitTransaction();
            assertThat(consumer.committed(consumed.keySet())).isEqualTo(consumed);
            write(successor, "closed");
        }

        Eventually.get(this::state, State.ABORTED::equals);
        assertThat(committed(0)).containsExactly("committed", "succeeded");
        assertThat(committed(1)).containsExactly("committed", "succeeded");
    }

    @Test
    void produceCommitsAllOfItsInputOrNothing() throws Exception {
        produce("--format", "json")
                .type("{\"value\":\"good\"}\nnot json\n")
                .failsWith(1, "Line 2", "Committed nothing");
        try (Command interrupted = produce().type("interrupted\n")) {
            Eventually.get(this::state, State.OPEN::equals);
            interrupted.handle().destroy();
            // Its input is still open, or it could commit before the signal arrived.
            Eventually.get(interrupted.handle()::isAlive, alive -> !alive);
            interrupted.failsWith(1, "Stopped before the commit");
        }
        try (Command slow = produce("-X", "transaction.timeout.ms=1").type("slow\n")) {
            Eventually.check(() -> {
                var described = cluster.admin().describeTransaction(id);
                assertThat(described.timeout()).hasMillis(1);
                assertThat(described.state()).isEqualTo(State.ABORTED);
            });
            slow.failsWith(1, "Committed nothing", "-X transaction.timeout.ms");
        }
        produce().type("a\nb\n").succeeds();

        Eventually.get(this::state, State.COMMITTED::equals);
        assertThat(committed(0)).containsExactly("a", "b");
    }

    @Test
    void anOperatorFindsAndAbortsWhatHoldsUpReaders() throws Exception {
        try (Producer producer = producer()) {
            write(producer, "open");

            assertThat(tideline("txn", "list").result()).containsPattern(id + " +open +\\d+\\.\\d +600\\.0");
            assertThat(tideline("txn", "describe", id, "--format", "json").result())
                    .contains("\"state\":\"open\"", "{\"topic\":\"" + topic.name() + "\",\"partition\":1}");
            assertThat(tideline("txn", "abort", id).result()).contains("Aborted");
            Eventually.get(this::state, State.ABORTED::equals);
            assertThat(cluster.admin().abortTransaction(id)).isFalse();
        }
        tideline("txn", "describe", "nobody").failsWith(1, "never initialised");

        var states = new TestTopic(cluster, "__transaction_state");
        int partition = Math.abs(id.hashCode() % states.describe().size());
        Path log = states.directoryOn(states.leaderOf(partition), partition);
        assertThat(Command.start(directory, "log", "dump", "--decode", log).result())
                .contains(id, "open", "aborting", topic.name() + "-1");
    }

    private Producer producer() {
        return cluster.producer(Map.of("transactional.id", id, "transaction.timeout.ms", "600000"));
    }

    /** Begins a transaction, and stores the value on both partitions. */
    private void write(Producer producer, String value) {
        producer.beginTransaction();
        CompletableFuture.allOf(producer.send(topic.record(0, value)), producer.send(topic.record(1, value)))
                .join();
    }

    private State state() {
        return cluster.admin().describeTransaction(id).state();
    }

    private List<String> committed(int partition) {
        return topic.readCommitted(partition).stream()
                .map(ConsumerRecord::value)
                .map(value -> new String(value, UTF_8))
                .toList();
    }

    private static void assertFails(ThrowingCallable call, Code code, Recovery recovery) {
        assertThatThrownBy(call).isInstanceOfSatisfying(TransactionException.class, e -> {
            assertThat(e.code()).isEqualTo(code);
            assertThat(e.recovery()).isEqualTo(recovery);
            assertThat(e.isOutcomeUnknown()).isFalse();
        });
    }

    private Command produce(Object... options) throws IOException {
        return tideline(ObjectArrays.concat(
                new Object[] {"produce", topic.name(), "-p", 0, "--transactional-id", id}, options, Object.class));
    }
}
