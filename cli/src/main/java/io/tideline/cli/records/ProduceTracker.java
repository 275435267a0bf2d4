package io.tideline.cli.records;

import io.tideline.client.ProducerRecord;
import io.tideline.client.TidelineException;
import io.tideline.client.TransactionException;
import io.tideline.testkit.console.ProgressCounter;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The tracker of the outcome of each line that {@code produce} read. Any thread may use it. */
final class ProduceTracker {
    /** The producer's buffer would take a million short lines, and collecting their futures would halve the speed. */
    private static final int MAX_UNSETTLED = 32_768;

    private final Semaphore room = new Semaphore(MAX_UNSETTLED);
    private final ProgressCounter stored = new ProgressCounter();
    private final CompletableFuture<Void> over = new CompletableFuture<>();
    private @Nullable String firstProblem;
    private long firstProblemLine = Long.MAX_VALUE;
    private volatile long lastStoredLine;
    private long uncertain;

    ProgressCounter stored() {
        return stored;
    }

    /** Completes when there is no more to send: the input has ended, or something went wrong. */
    CompletableFuture<Void> over() {
        return over;
    }

    /** Waits for room for one more send, and returns its callback. The callback does not retain the record. */
    BiConsumer<Object, @Nullable Throwable> outcomeOf(long line, ProducerRecord record) {
        room.acquireUninterruptibly();
        int bytes = ProgressCounter.sizeOf(record.key(), record.value());
        return (metadata, failure) -> {
            room.release();
            if (failure == null) {
                stored.addRecord(bytes);
                if (line > lastStoredLine) {
                    lastStoredLine = line;
                }
            } else {
                failed(line, failure);
            }
        };
    }

    /** @param problem follows the words "Line N" */
    synchronized void stopAt(long line, String problem) {
        if (line < firstProblemLine) {
            firstProblemLine = line;
            firstProblem = "Line " + line + " " + problem;
        }
        over.complete(null);
    }

    synchronized Optional<String> firstProblem() {
        return Optional.ofNullable(firstProblem);
    }

    /** The earliest problem, and what is in the topic. Call it when every send has its outcome. */
    synchronized Optional<String> problem() {
        return firstProblem().map(problem -> problem + "\n" + account());
    }

    synchronized String account() {
        long count = stored.records();
        String account =
                count == 0 && uncertain == 0 ? "Stored nothing" : "Stored " + ProgressCounter.countOf(count, "record");
        if (firstProblem != null && count > 0) {
            account += lastStoredLine < firstProblemLine
                    ? ": all that came before line " + firstProblemLine
                    : ": all that came before line %d, and some as far as line %d"
                            .formatted(firstProblemLine, lastStoredLine);
        }
        return account + (uncertain == 0 ? "." : ". Another %d may or may not be stored.".formatted(uncertain));
    }

    private synchronized void failed(long line, Throwable failure) {
        if (failure instanceof TransactionException e && e.code() == TidelineException.Code.TRANSACTION_ABORTED) {
            over.complete(null); // No fault of this line's. The commit will name the cause.
            return;
        }
        boolean unknown = !(failure instanceof TidelineException known) || known.isOutcomeUnknown();
        if (unknown) {
            uncertain++;
        }
        stopAt(line, (unknown ? "may not be stored: " : "was not stored: ") + failure.getMessage());
    }
}
