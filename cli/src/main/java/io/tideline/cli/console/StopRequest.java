package io.tideline.cli.console;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A request to stop a command. Signals cause at most one interrupt of the command's thread, so that its cleanup is
 * never interrupted. A user who will not wait for the cleanup signals again, and the process exits.
 */
public final class StopRequest {
    /** Programs such as {@code timeout} signal both a process and its group, which is still one request. */
    private static final Duration ECHO = Duration.ofSeconds(2);

    private final Thread worker;
    private boolean cleaningUp;
    private @Nullable Instant raisedAt;

    private StopRequest(Thread worker) {
        this.worker = worker;
    }

    /** From now on, SIGINT, SIGTERM and SIGHUP interrupt the calling thread. */
    public static StopRequest onSignals() {
        var request = new StopRequest(Thread.currentThread());
        Signal.onAny(request::raise);
        return request;
    }

    /** The worker calls this when it starts to clean up. No interrupt is pending afterwards, and none will come. */
    public synchronized void acknowledge() {
        cleaningUp = true;
        Thread.interrupted();
    }

    public synchronized boolean isRaised() {
        return raisedAt != null;
    }

    private synchronized void raise() {
        if (raisedAt == null) {
            raisedAt = Instant.now();
            if (!cleaningUp) {
                worker.interrupt();
            }
        } else if (Instant.now().isAfter(raisedAt.plus(ECHO))) {
            Runtime.getRuntime().halt(1);
        }
    }
}
