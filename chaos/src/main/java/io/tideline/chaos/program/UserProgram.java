package io.tideline.chaos.program;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tideline.chaos.history.History;
import io.tideline.testkit.cluster.ClusterAddresses;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * The user's program while it runs.
 *
 * <p>Where the system has {@code setsid}, the program leads a process group of its own. A shell kills that group when its
 * standard input closes, which happens however this process dies, so even orphaned children end. Elsewhere the shell
 * kills the program alone, and {@link #close} the descendants that it can still find.
 */
public final class UserProgram implements AutoCloseable {
    private static final String WATCHDOG = "trap '' INT TERM HUP; read ignored; kill -s KILL -- $1";
    private static final Duration GRACE = Duration.ofSeconds(5);
    private static final long MAX_LOG_BYTES = 32 << 20;
    private static final int ENDED_BY_SIGTERM = 128 + 15;

    private final ProgramPlan plan;
    private final Process process;
    private final Process watchdog;
    private final Path log;
    private final ProgramOutput output;
    private final Thread reader;
    private final long startMs;
    private final CompletableFuture<Long> endMs;

    /** @param echo told of lines of the program's output, on another thread */
    public UserProgram(ProgramPlan plan, ClusterAddresses cluster, Path log, History history, Consumer<String> echo)
            throws IOException {
        this.plan = plan;
        this.log = log;
        Optional<Path> setsid = ProgramPlan.find("setsid");
        List<String> command = new ArrayList<>(plan.command());
        setsid.ifPresent(path -> command.add(0, path.toString()));
        var builder = new ProcessBuilder(command).redirectErrorStream(true).redirectInput(new File("/dev/null"));
        builder.environment().put("KAFKA_BOOTSTRAP_SERVERS", cluster.kafka());
        builder.environment().put("TIDELINE_BOOTSTRAP_SERVERS", cluster.grpc());
        this.startMs = history.nowMs();
        this.process = builder.start();
        try {
            String target = (setsid.isPresent() ? "-" : "") + process.pid();
            this.watchdog = new ProcessBuilder("/bin/sh", "-c", WATCHDOG, "watchdog", target)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
        } catch (IOException e) {
            process.destroyForcibly();
            throw e;
        }
        this.endMs = process.onExit().thenApply(exited -> {
            // The watchdog acts now, because the system may soon give the program's id to another process.
            releaseWatchdog();
            return history.nowMs();
        });
        this.output = new ProgramOutput(log, MAX_LOG_BYTES, echo);
        this.reader = new Thread(() -> output.drain(process.getInputStream()), "program-output");
        reader.setDaemon(true);
        reader.start();
    }

    public boolean isRunning() {
        return process.isAlive();
    }

    /** Waits for the program as the plan says, and ends it if it is still running then. */
    public ProgramOutcome finish() throws InterruptedException {
        // Process.destroy would also close the pipe, and lose the program's last words.
        boolean stopped = plan.stop() && isRunning() && process.toHandle().destroy();
        boolean inTime = process.waitFor(plan.patience().toMillis(), TimeUnit.MILLISECONDS);
        close();
        int code = process.isAlive() ? -1 : process.exitValue();
        boolean obeyed = stopped && code == ENDED_BY_SIGTERM;
        String ending;
        if (inTime) {
            ending = obeyed ? "ended on SIGTERM" : "exited with code " + code;
        } else {
            ending = "had to be killed %s after %s"
                    .formatted(History.length(plan.patience().toMillis()), stopped ? "SIGTERM" : "the cluster healed");
        }
        return new ProgramOutcome(
                plan.command(),
                inTime && (code == 0 || obeyed),
                code,
                ending,
                startMs,
                process.isAlive() ? Long.MAX_VALUE : endMs.join(),
                log,
                output.lastLines());
    }

    /** Ends the program and its children: by SIGTERM, and a few seconds later by SIGKILL. */
    @Override
    public void close() {
        List<ProcessHandle> family = new ArrayList<>();
        if (isRunning()) {
            family.add(process.toHandle());
            process.descendants().forEach(family::add);
        }
        family.forEach(ProcessHandle::destroy);
        awaitBriefly(process);
        family.forEach(ProcessHandle::destroyForcibly);
        awaitBriefly(process);
        releaseWatchdog();
        awaitBriefly(watchdog);
        Uninterruptibles.joinUninterruptibly(reader, GRACE);
    }

    private void releaseWatchdog() {
        try {
            watchdog.getOutputStream().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** An interrupt cuts the wait short, and the caller goes on to kill. */
    private static void awaitBriefly(Process process) {
        try {
            process.waitFor(GRACE.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
