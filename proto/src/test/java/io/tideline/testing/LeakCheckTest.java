package io.tideline.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufAllocator;
import java.util.List;
import net.jqwik.api.Example;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

class LeakCheckTest {
    /** So that the classes below do no harm when something else discovers them. */
    private static volatile boolean leaking;

    static class UnderJUnit {
        @Test
        void dropsABuffer() {
            allocate();
        }
    }

    static class UnderJqwik {
        @Example
        void dropsABuffer() {
            allocate();
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {UnderJUnit.class, UnderJqwik.class})
    void leakFailsAClassThatNeverAskedForTheCheck(Class<?> tests) {
        assertThat(failuresOf(tests, false)).isEmpty();
        assertThat(failuresOf(tests, true))
                .isNotEmpty()
                .allSatisfy(failure -> assertThat(failure).contains("without release()", tests.getName()));
    }

    private static void allocate() {
        var buffer = ByteBufAllocator.DEFAULT.directBuffer(1);
        if (!leaking) {
            buffer.release();
        }
    }

    private static List<String> failuresOf(Class<?> tests, boolean leak) {
        var listener = new SummaryGeneratingListener();
        leaking = leak;
        try {
            LauncherFactory.create()
                    .execute(
                            LauncherDiscoveryRequestBuilder.request()
                                    .selectors(DiscoverySelectors.selectClass(tests))
                                    .build(),
                            listener);
        } finally {
            leaking = false;
        }
        assertThat(listener.getSummary().getTestsSucceededCount()).isOne();
        return listener.getSummary().getFailures().stream()
                .map(failure -> failure.getException().getMessage())
                .toList();
    }
}
