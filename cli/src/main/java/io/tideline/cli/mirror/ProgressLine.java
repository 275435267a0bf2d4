package io.tideline.cli.mirror;

import com.google.common.base.Ascii;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.Progress;
import java.time.Duration;
import java.time.Instant;

/** The progress of long work on standard error. A terminal has one line that is redrawn, and a log gets a line now and then. */
final class ProgressLine implements AutoCloseable {
    private static final Duration LOG_EVERY = Duration.ofSeconds(10);
    /** A line that wraps cannot be erased. */
    private static final int TERMINAL_COLUMNS = 79;

    private final Console console;
    private final Progress progress;
    private volatile String line = "";
    private Instant lastLogged = Instant.now();

    ProgressLine(Console console) {
        this.console = console;
        this.progress = new Progress(console);
        progress.show(() -> Ascii.truncate(line, TERMINAL_COLUMNS, "..."));
    }

    void set(String text) {
        line = MirrorText.plain(text);
        if (!console.isTerminal(Console.Channel.ERR) && Instant.now().isAfter(lastLogged.plus(LOG_EVERY))) {
            lastLogged = Instant.now();
            console.err().println(line);
        }
    }

    @Override
    public void close() {
        progress.close();
    }
}
