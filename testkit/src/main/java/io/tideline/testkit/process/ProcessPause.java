package io.tideline.testkit.process;

import io.tideline.testkit.console.CommandFailure;
import java.io.IOException;

/**
 * A pause of a process by SIGSTOP. A stopped process cannot notice that its parent is gone, so the signal comes from a
 * shell that sends SIGCONT when its standard input closes, which happens however this process dies.
 */
final class ProcessPause {
    private static final String SCRIPT =
            "trap '' INT TERM HUP PIPE; kill -s STOP $1 || exit; echo; read ignored; kill -s CONT $1";

    private final Process shell;

    private ProcessPause(Process shell) {
        this.shell = shell;
    }

    /** Returns once the signal is sent. */
    static ProcessPause of(long pid) throws IOException {
        Process shell = new ProcessBuilder("/bin/sh", "-c", SCRIPT, "freeze", String.valueOf(pid))
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        if (shell.getInputStream().read() < 0) {
            throw new CommandFailure("Cannot send SIGSTOP to process %d. It may have exited.".formatted(pid));
        }
        return new ProcessPause(shell);
    }

    /** Returns once SIGCONT is sent. */
    void end() {
        // This closes the pipes. The shell ignores the signal that comes with it.
        shell.destroy();
        shell.onExit().join();
    }
}
