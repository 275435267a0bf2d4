package io.tideline.testkit.console;

import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One line on standard error that is redrawn while a command works, if standard error is a terminal. */
public final class Progress implements AutoCloseable {
    static final String ERASE_LINE = "\r\033[K";

    private static final Duration INTERVAL = Duration.ofMillis(250);

    private final Console console;
    private Supplier<String> line = () -> "";
    private @Nullable ScheduledExecutorService timer;

    public Progress(Console console) {
        this.console = console;
    }

    /** @param line called on another thread */
    public synchronized void show(Supplier<String> line) {
        if (console.isTerminal(Console.Channel.ERR)) {
            this.line = line;
            timer = Executors.newSingleThreadScheduledExecutor();
            timer.scheduleWithFixedDelay(this::draw, INTERVAL.toMillis(), INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    private synchronized void draw() {
        if (timer != null) {
            console.err().print(ERASE_LINE + line.get());
            console.err().flush();
        }
    }

    /** Leaves the line on the screen, in its final state. */
    public synchronized void finish() {
        if (timer != null) {
            close();
            console.err().println(line.get());
        }
    }

    /** Erases the line, unless it is finished. */
    @Override
    public synchronized void close() {
        if (timer != null) {
            timer.shutdownNow();
            timer = null;
            console.err().print(ERASE_LINE);
            console.err().flush();
        }
    }
}
