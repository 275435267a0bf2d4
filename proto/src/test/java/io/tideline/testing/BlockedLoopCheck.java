package io.tideline.testing;

import io.tideline.thread.LoopThreads;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Fails a test during which an event loop in this JVM made a blocking call. JUnit finds it as a service, in every module. */
public final class BlockedLoopCheck implements AfterEachCallback, AfterAllCallback {
    @Override
    public void afterEach(ExtensionContext context) {
        verify();
    }

    @Override
    public void afterAll(ExtensionContext context) {
        verify();
    }

    public static void verify() {
        LoopThreads.takeViolation().ifPresent(violation -> {
            throw new AssertionError("An event loop blocked", violation);
        });
    }
}
