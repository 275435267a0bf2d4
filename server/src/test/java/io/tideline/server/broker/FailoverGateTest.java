package io.tideline.server.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.loop.Loop;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FailoverGateTest {
    private final List<Runnable> timers = new ArrayList<>();
    private final List<String> answered = new ArrayList<>();
    private final FailoverGate gate = new FailoverGate(new Loop() {
        @Override
        public boolean inLoop() {
            return true;
        }

        @Override
        public Timer schedule(long delayMs, Runnable task) {
            timers.add(task);
            return () -> timers.remove(task);
        }

        @Override
        public void execute(Runnable task) {
            task.run();
        }
    });

    @Test
    void answersWaitForTheElection() {
        ask("before");
        gate.onFailover(true);
        ask("during");
        assertThat(answered).containsExactly("before");

        gate.onFailover(false);
        assertThat(answered).containsExactly("before", "during");
    }

    @Test
    void troubleThatLastsHoldsAnswersOnlyAtItsStart() {
        gate.onFailover(true);
        ask("early");
        timers.get(0).run();
        gate.onFailover(true);
        ask("late");

        assertThat(answered).containsExactly("early", "late");
    }

    @Test
    void theLimitOfOneFailoverDoesNotEndTheNext() {
        gate.onFailover(true);
        gate.onFailover(false);
        gate.onFailover(true);
        ask("second");
        timers.get(0).run();

        assertThat(answered).isEmpty();
    }

    private void ask(String name) {
        gate.pass(() -> answered.add(name));
    }
}
