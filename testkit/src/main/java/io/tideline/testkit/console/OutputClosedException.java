package io.tideline.testkit.console;

import java.io.IOException;

/** Thrown when the reader of standard output has exited, as {@code head} does. It ends a command without an error. */
public final class OutputClosedException extends IOException {
    private static final long serialVersionUID = 1;

    OutputClosedException(IOException cause) {
        super(cause);
    }
}
