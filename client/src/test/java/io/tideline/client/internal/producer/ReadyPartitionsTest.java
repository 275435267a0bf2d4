package io.tideline.client.internal.producer;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ReadyPartitionsTest {
    private final ReadyPartitions<String> readyPartitions = new ReadyPartitions<>();

    @Test
    void visitsEachOnceInTheOrderOfWaking() {
        readyPartitions.wake("b");
        readyPartitions.wake("a");
        readyPartitions.wake("b");
        assertThat(readyPartitions.takeDue(0)).containsExactly("b", "a");
        assertThat(readyPartitions.takeDue(0)).isEmpty();
    }

    @Test
    void skipsThoseThatRestUntilTheyAreWokenOrOneRunsOutOfTime() {
        readyPartitions.markIdle("a", 300);
        readyPartitions.markIdle("b", 200);
        readyPartitions.markIdle("c", 400);
        readyPartitions.wake("c");
        assertThat(readyPartitions.nextDeadline()).hasValue(200);

        assertThat(readyPartitions.takeDue(199)).containsExactly("c");
        assertThat(readyPartitions.takeDue(200)).containsExactlyInAnyOrder("a", "b");
        assertThat(readyPartitions.nextDeadline()).isEmpty();
    }

    @Test
    void oneThatIsWokenDuringItsVisitDoesNotRest() {
        readyPartitions.wake("a");
        readyPartitions.markIdle("a", 100);
        assertThat(readyPartitions.nextDeadline()).isEmpty();
        assertThat(readyPartitions.takeDue(0)).containsExactly("a");
    }
}
