package io.tideline.testkit.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.network.Impairment;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A broker or ZooKeeper server in a JVM of its own, which cannot outlive this one. */
public final class NodeProcess implements RunningNode {
    private static final Duration KILL_TIMEOUT = Duration.ofSeconds(30);
    private static final int TAIL_BYTES = 8 << 10;
    private static final int TAIL_LINES = 12;

    /** The files of one node. Its directory exists and holds its settings. */
    public record Home(Path directory) {
        public Path settings() {
            return directory.resolve("server.properties");
        }

        public Path log() {
            return directory.resolve("server.log");
        }

        public Path pid() {
            return directory.resolve("pid");
        }

        public Path data() {
            return directory.resolve("data");
        }
    }

    private final Process process;
    private final Home home;
    private final long logStart;
    private @Nullable ProcessPause freeze;

    private NodeProcess(Process process, Home home, long logStart) {
        this.process = process;
        this.home = home;
        this.logStart = logStart;
    }

    public static NodeProcess startBroker(Home home, JavaCommand java) throws IOException {
        return start("dev-broker", "server", home, java);
    }

    public static NodeProcess startZooKeeper(Home home, JavaCommand java) throws IOException {
        return start("dev-zookeeper", "zookeeper", home, java);
    }

    private static NodeProcess start(String profile, String command, Home home, JavaCommand java) throws IOException {
        return start(
                java.with(List.of("-D" + ParentWatchdog.PROPERTY + "=true"))
                        .toRun(profile, List.of(command, home.settings().toString())),
                home);
    }

    /** Runs any program with its output in the node's log. Only the {@code tideline} command ends with this JVM by itself. */
    public static NodeProcess start(List<String> command, Home home) throws IOException {
        var builder = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(home.log().toFile()));
        // The settings file is complete. A variable meant for one broker must not reach them all.
        builder.environment().keySet().removeIf(name -> name.startsWith("TIDELINE_"));
        long logStart = Files.exists(home.log()) ? Files.size(home.log()) : 0;
        Process process = builder.start();
        Files.writeString(home.pid(), process.pid() + "\n");
        return new NodeProcess(process, home, logStart);
    }

    @Override
    public boolean isAlive() {
        return process.isAlive();
    }

    @Override
    public CompletableFuture<Integer> onExit() {
        return process.onExit().thenApply(Process::exitValue);
    }

    /** Sends SIGSTOP. Healing sends SIGCONT. */
    @Override
    public synchronized Impairment freeze() throws IOException {
        if (freeze == null) {
            freeze = ProcessPause.of(process.pid());
        }
        return this::thaw;
    }

    /** Sends SIGCONT, if the process is frozen. */
    @Override
    public synchronized void thaw() {
        if (freeze != null) {
            freeze.end();
            freeze = null;
        }
    }

    /** Sends SIGTERM and returns. */
    @Override
    public void askToStop() {
        thaw();
        // Process.destroy would also close the child's standard input, which halts the child.
        process.toHandle().destroy();
    }

    /** Waits for the process to end, and kills it when {@code patience} runs out. Returns its exit code. */
    @Override
    public int awaitExit(Duration patience) throws InterruptedException {
        if (!process.waitFor(patience.toMillis(), TimeUnit.MILLISECONDS)) {
            kill();
        }
        return process.exitValue();
    }

    /** Sends SIGKILL and returns. */
    @Override
    public void sendKill() {
        process.destroyForcibly();
        thaw();
    }

    /** Sends SIGKILL and waits for it to take effect. */
    public void kill() throws InterruptedException {
        sendKill();
        if (!process.waitFor(KILL_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
            throw new CommandFailure("Process %d survived SIGKILL. Its disk may be stuck.".formatted(process.pid()));
        }
    }

    /** Says where the log is, and quotes the last lines that this run of the process wrote there, without stack frames. */
    @Override
    public String describeLog() throws IOException {
        try (InputStream in = Files.newInputStream(home.log())) {
            in.skipNBytes(Math.max(logStart, Files.size(home.log()) - TAIL_BYTES));
            List<String> lines = new String(in.readNBytes(TAIL_BYTES), UTF_8)
                    .lines()
                    .filter(line -> !line.matches("\\s+(at |\\.\\.\\. ).*"))
                    .toList();
            List<String> last = lines.subList(Math.max(0, lines.size() - TAIL_LINES), lines.size());
            return "The end of %s:\n%s"
                    .formatted(home.log(), String.join("\n", last).indent(4).stripTrailing());
        }
    }
}
