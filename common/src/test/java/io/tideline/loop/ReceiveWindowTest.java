package io.tideline.loop;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ReceiveWindowTest {
    @Test
    void stopsAskingAtTheLimitAndAsksOnceWhenBelowItAgain() {
        FakeLink<String> link = new FakeLink<>();
        ReceiveWindow window = new ReceiveWindow(link, 100);

        window.hold(60);
        window.hold(60);
        window.release(10);
        link.runTasks();
        assertThat(link.requests).isEqualTo(1);

        window.release(50);
        window.release(60);
        link.runTasks();
        assertThat(link.requests).isEqualTo(2);
        assertThat(window.isEmpty()).isTrue();
    }
}
