package io.tideline.chaos.workload.bank;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.chaos.history.Check;
import io.tideline.chaos.history.History;
import io.tideline.chaos.history.Verdict;
import io.tideline.chaos.workload.HistoryFile;
import io.tideline.chaos.workload.Workload;
import io.tideline.client.TidelineException;
import io.tideline.client.TidelineException.Code;
import io.tideline.client.TopicPartition;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each check of the bank can fail, and fails for its own reason. */
class BankCheckerTest {
    private static final TopicPartition ORDERS = new TopicPartition(Bank.ORDERS, 0);

    private final History history = History.beginningNow(Duration.ofMinutes(1));
    private final KnownOutcomes outcomes = new KnownOutcomes();
    private final BankChecker checker = new BankChecker("reader", outcomes, history.verdict());

    @Test
    void transactionsThatInterleaveOrWhoseOutcomeIsUnknownPass() {
        int first = committed();
        outcomes.begin();
        int inDoubt = outcomes.begin();
        outcomes.onCommitting(inDoubt);
        read(first, 0, -5);
        read(inDoubt, 1, 7);
        read(first, 0, 5);
        read(inDoubt, 1, -7);
        checker.checkStable(Map.of(ORDERS, 9L), Map.of(ORDERS, 9L));

        assertThat(failuresWith(2)).isEmpty();
    }

    @Test
    void anOrderInTwoTransactionsIsAppliedTwice() {
        readWhole(committed(), 0);
        readWhole(committed(), 0);

        assertThat(failuresWith(1)).containsExactly(BankChecker.APPLIED_TWICE);
    }

    @Test
    void aSkippedOrderIsNotApplied() {
        readWhole(committed(), 1);

        assertThat(failuresWith(2)).containsExactly(BankChecker.NOT_APPLIED);
    }

    @Test
    void sidesThatDifferChangeTheTotal() {
        int transaction = committed();
        read(transaction, 0, -5);
        read(transaction, 0, 6);

        assertThat(failuresWith(1)).containsExactly(BankChecker.TOTAL_CHANGED);
    }

    @Test
    void aReadBeforeTheCommitCountsEvenIfThatFollows() {
        int transaction = outcomes.begin();
        read(transaction, 0, -5);
        outcomes.onCommitting(transaction);
        read(transaction, 0, 5);

        assertThat(failuresWith(1)).containsExactly(BankChecker.UNCOMMITTED_READ);
    }

    @Test
    void aReadOfACommitThatIsThenRefusedCounts() {
        int transaction = outcomes.begin();
        outcomes.onCommitting(transaction);
        readWhole(transaction, 0);
        outcomes.onRefused(transaction);

        assertThat(failuresWith(1)).containsExactly(BankChecker.UNCOMMITTED_READ);
    }

    @Test
    void halfATransactionIsPartial() {
        read(committed(), 0, -5);

        assertThat(failuresWith(1))
                .containsExactly(BankChecker.NOT_APPLIED, BankChecker.TOTAL_CHANGED, BankChecker.PARTIAL);
    }

    @Test
    void aCommitThatNobodyReadsIsPartialEvenIfItsWorkIsRedone() {
        committed();
        readWhole(committed(), 0);

        assertThat(failuresWith(1)).containsExactly(BankChecker.PARTIAL);
    }

    @Test
    void aStableOffsetBelowTheEndIsStuck() {
        checker.checkStable(Map.of(ORDERS, 8L), Map.of(ORDERS, 9L));

        assertThat(failuresWith(0)).containsExactly(BankChecker.STUCK);
    }

    @Test
    void aZombiesCommitAndAnUnexplainedErrorCount(@TempDir Path directory) throws IOException {
        try (var events = HistoryFile.create(directory.resolve("bank.csv"), "")) {
            var bank = new Bank(new Workload.Site(Map.of(), directory, history), new KnownOutcomes(), events);
            bank.onCommitted("teller", 0, false);
            bank.onError("teller", 1, new TidelineException(Code.TIMED_OUT, "Slow.", false));
            assertThat(failuresWith(0)).isEmpty();

            bank.onCommitted("teller", 2, true);
            bank.onError("teller", 3, new TidelineException(Code.PRODUCER_STATE_LOST, "A gap.", false));
            assertThat(failuresWith(0)).containsExactly(Bank.ZOMBIE, Bank.ODD_ERROR);
        }
    }

    private int committed() {
        int transaction = outcomes.begin();
        outcomes.onCommitting(transaction);
        outcomes.onCommitted(transaction);
        return transaction;
    }

    private void readWhole(int transaction, int order) {
        read(transaction, order, -5);
        read(transaction, order, 5);
    }

    private void read(int transaction, int order, int amount) {
        checker.onRead(Posting.parse(new Posting(transaction, 2, 0, order, 42, amount).toBytes()));
    }

    private List<Check> failuresWith(long orders) {
        checker.conclude(Map.of(ORDERS, orders));
        return history.verdict().failures().stream().map(Verdict.Finding::check).toList();
    }
}
