package io.tideline.replication.txn;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.Log;
import io.tideline.log.LogContext;
import io.tideline.log.config.LogConfig;
import io.tideline.log.disk.SimDisk;
import io.tideline.log.manager.LogManager;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.loop.ManualLoop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.replication.txn.TransactionCheck.TxnProducer;
import io.tideline.testing.TestBatches;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Transcripts of a {@link TransactionVerifier}, with the test as the coordinator. */
class TransactionVerifierTest {
    private static final PartitionName ORDERS = new PartitionName("orders", 0);
    private static final long PRODUCER = 9;
    private static final int COORDINATOR_EPOCH = 5;
    private static final long TIMEOUT_MS = 2_000;

    private final ManualLoop loop = new ManualLoop();
    private final Queue<Reply<Integer>> questions = new ArrayDeque<>();
    private final List<String> transcript = new ArrayList<>();
    private Log log;
    private TransactionVerifier guard;

    @BeforeEach
    void open() throws IOException {
        log = LogManager.open(
                        new SimDisk(),
                        List.of(Path.of("/data")),
                        1,
                        new LogContext(InstantSource.system(), Runnable::run))
                .open(ORDERS, new TopicId(1, 2), LogConfig.DEFAULT);
        guard = new TransactionVerifier(ORDERS, loop, log, (claim, partition, reply) -> {
            transcript.add("ask");
            questions.add(reply);
        });
    }

    @Test
    void writesWaitInOrderForOneConfirmation() {
        write("a", 0);
        write("b", 0);
        expect("ask");

        confirm(COORDINATOR_EPOCH);
        expect("a admitted", "b admitted");
    }

    @Test
    void anOpenTransactionNeedsNoConfirmationButANewEpochDoes() throws IOException {
        log.appendAsLeader(TestBatches.transactional(PRODUCER, 0, 0, "first"), 0);

        write("a", 0);
        write("b", 1);

        expect("a admitted", "ask");
    }

    @Test
    void aConfirmationThatAMarkerOvertookIsAskedForAgain() throws IOException {
        write("a", 0);
        abort(0);

        confirm(COORDINATOR_EPOCH);
        expect("ask", "ask");

        confirm(COORDINATOR_EPOCH);
        expect("a admitted");
    }

    @Test
    void aCoordinatorOlderThanTheLastMarkersIsNotBelieved() throws IOException {
        abort(0);
        write("a", 0);

        confirm(COORDINATOR_EPOCH - 1);

        expect("ask", "ask");
    }

    @Test
    void aFencedProducerIsRefusedWithoutAQuestion() throws IOException {
        abort(1);

        write("a", 0);

        expect("a STALE_PRODUCER_EPOCH");
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            CONCURRENT_TRANSACTIONS,   ask
            NOT_COORDINATOR,           ask
            COORDINATOR_LOADING,       ask
            UNAVAILABLE,               ask
            INVALID_TRANSACTION_STATE, a INVALID_TRANSACTION_STATE
            STALE_PRODUCER_EPOCH,      a STALE_PRODUCER_EPOCH
            """)
    void aRefusalIsRetriedOrPassedOn(ErrorCode refusal, String next) {
        write("a", 0);

        questions.remove().fail(new ApiException(refusal, "No."));
        loop.runFor(100);

        expect("ask", next);
    }

    @Test
    void aConfirmationAfterTheTimeoutAdmitsNoLaterWrite() {
        write("a", 0);
        write("b", 1);
        loop.runFor(TIMEOUT_MS);
        write("c", 0);
        expect("ask", "a TIMED_OUT", "ask");

        confirm(COORDINATOR_EPOCH);
        expect();
    }

    @Test
    void theEndOfTheLeaderEpochFailsWhatWaits() {
        write("a", 0);

        guard.close(new ApiException(ErrorCode.NOT_LEADER, "Deposed."));
        confirm(COORDINATOR_EPOCH);

        expect("ask", "a NOT_LEADER");
    }

    private void write(String name, int producerEpoch) {
        guard.admit(
                new TxnProducer("payments", PRODUCER, (short) producerEpoch, false),
                TIMEOUT_MS,
                Reply.of(
                        claim -> transcript.add(name + " admitted"),
                        failure -> transcript.add(name + " " + failure.code())));
    }

    private void abort(int producerEpoch) throws IOException {
        log.appendMarker(new TransactionEnd(PRODUCER, (short) producerEpoch, COORDINATOR_EPOCH, false, false), 0);
        guard.onMarker(PRODUCER);
    }

    /** Answers the oldest question. */
    private void confirm(int coordinatorEpoch) {
        questions.remove().ok(coordinatorEpoch);
        loop.runFor(100);
    }

    /** What has happened since the last call. */
    private void expect(String... events) {
        assertThat(transcript).containsExactly(events);
        transcript.clear();
    }
}
