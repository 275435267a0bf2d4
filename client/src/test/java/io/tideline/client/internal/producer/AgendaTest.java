package io.tideline.client.internal.producer;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class AgendaTest {
    private final Agenda<String> agenda = new Agenda<>();

    @Test
    void visitsEachOnceInTheOrderOfWaking() {
        agenda.wake("b");
        agenda.wake("a");
        agenda.wake("b");
        assertThat(agenda.takeDue(0)).containsExactly("b", "a");
        assertThat(agenda.takeDue(0)).isEmpty();
    }

    @Test
    void skipsThoseThatRestUntilTheyAreWokenOrOneRunsOutOfTime() {
        agenda.markIdle("a", 300);
        agenda.markIdle("b", 200);
        agenda.markIdle("c", 400);
        agenda.wake("c");
        assertThat(agenda.nextDeadline()).hasValue(200);

        assertThat(agenda.takeDue(199)).containsExactly("c");
        assertThat(agenda.takeDue(200)).containsExactlyInAnyOrder("a", "b");
        assertThat(agenda.nextDeadline()).isEmpty();
    }

    @Test
    void oneThatIsWokenDuringItsVisitDoesNotRest() {
        agenda.wake("a");
        agenda.markIdle("a", 100);
        assertThat(agenda.nextDeadline()).isEmpty();
        assertThat(agenda.takeDue(0)).containsExactly("a");
    }
}
