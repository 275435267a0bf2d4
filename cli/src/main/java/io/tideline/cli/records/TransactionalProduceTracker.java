package io.tideline.cli.records;

import io.tideline.cli.console.StopRequest;
import io.tideline.client.Producer;
import io.tideline.client.TidelineException;
import io.tideline.client.TidelineException.Code;
import io.tideline.client.TransactionException;
import io.tideline.testkit.console.CommandFailure;
import java.util.Optional;
import java.util.concurrent.ExecutionException;

/** The transaction of {@code produce --transactional-id}, which commits all of the input or nothing. */
final class TransactionalProduceTracker {
    private static final String NOTHING = "Committed nothing.";
    private static final String ON_TIMEOUTS =
            " Input that takes longer than the transaction may needs a higher -X transaction.timeout.ms.";

    private final Producer producer;
    private final ProduceTracker tracker;
    private final StopRequest stopRequest;

    TransactionalProduceTracker(Producer producer, ProduceTracker tracker, StopRequest stopRequest) {
        this.producer = producer;
        this.tracker = tracker;
        this.stopRequest = stopRequest;
    }

    /**
     * Closes the producer, which aborts whatever was not committed.
     *
     * @param startReading has another thread send the input
     * @throws CommandFailure unless it committed
     */
    void run(Runnable startReading) throws ExecutionException {
        try {
            producer.beginTransaction();
            startReading.run();
            tracker.over().get();
            producer.flush();
            // A signal from here on would only leave the outcome unknown.
            stopRequest.acknowledge();
            if (stopRequest.isRaised()) {
                throw stopped();
            }
            Optional<String> badLine = tracker.firstProblem();
            if (badLine.isPresent()) {
                throw new CommandFailure(badLine.get() + "\n" + NOTHING);
            }
            commit();
        } catch (InterruptedException e) {
            throw stopped();
        } catch (TidelineException e) {
            throw e.code() == Code.INTERRUPTED ? stopped() : new CommandFailure(e.getMessage() + "\n" + NOTHING, e);
        } finally {
            tracker.over().complete(null);
            stopRequest.acknowledge();
            producer.close();
        }
    }

    private void commit() {
        try {
            producer.commitTransaction();
        } catch (TransactionException e) {
            String account = e.isOutcomeUnknown()
                    ? "Either all of the input is committed, or none. 'tideline txn describe' will say which."
                    : NOTHING + (e.code() == Code.TRANSACTION_ABORTED ? ON_TIMEOUTS : "");
            throw new CommandFailure(e.getMessage() + "\n" + account, e);
        }
    }

    private static CommandFailure stopped() {
        return new CommandFailure("Stopped before the commit. " + NOTHING);
    }
}
