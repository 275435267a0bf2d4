package io.tideline.replication.follower;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReassemblyBudgetTest {
    private final ReassemblyBudget budget = new ReassemblyBudget(100, 2);
    private final List<Integer> granted = new ArrayList<>();

    @Test
    void aSmallBatchDoesNotOvertakeALargeOneThatWaits() {
        var first = claim(60);
        claim(70);
        claim(10);
        assertThat(granted).containsExactly(60);

        first.release();

        assertThat(granted).containsExactly(60, 70, 10);
        assertThat(budget.usedBytes()).isEqualTo(80);
    }

    @Test
    void aBatchThatStopsWaitingTakesNothingAndLetsTheNextIn() {
        claim(60);
        var withdrawn = claim(70);
        claim(10);
        claim(11);

        withdrawn.release();

        assertThat(granted).as("two batches at most").containsExactly(60, 10);
        assertThat(budget.usedBytes()).isEqualTo(70);
    }

    @Test
    void aBatchOverTheWholeBudgetIsReceivedAlone() {
        var small = claim(1);
        claim(500);
        claim(2);

        small.release();

        assertThat(granted).containsExactly(1, 500);
    }

    private ReassemblyBudget.Claim claim(int bytes) {
        return budget.claim(bytes, () -> granted.add(bytes));
    }
}
