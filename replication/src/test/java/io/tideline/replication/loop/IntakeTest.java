package io.tideline.replication.loop;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class IntakeTest {
    @Test
    void stopsAskingAtTheLimitAndAsksOnceWhenBelowItAgain() {
        FakeLink<String> link = new FakeLink<>();
        Intake intake = new Intake(link, 100);

        intake.hold(60);
        intake.hold(60);
        intake.release(10);
        link.runTasks();
        assertThat(link.requests).isEqualTo(1);

        intake.release(50);
        intake.release(60);
        link.runTasks();
        assertThat(link.requests).isEqualTo(2);
        assertThat(intake.isEmpty()).isTrue();
    }
}
