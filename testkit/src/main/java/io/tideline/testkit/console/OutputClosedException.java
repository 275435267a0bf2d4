package io.tideline.testkit.console;

import java.io.IOException;

/** Whatever was reading standard output has gone, as {@code head} does. That ends a command without an error. */
public final class OutputClosedException extends IOException {
    private static final long serialVersionUID = 1;

    OutputClosedException(IOException cause) {
        super(cause);
    }
}
