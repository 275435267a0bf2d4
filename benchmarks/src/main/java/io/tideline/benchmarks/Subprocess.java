package io.tideline.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tideline.testkit.console.CommandFailure;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A command that is run to its end. */
record Subprocess(List<String> command) {
    static Subprocess of(String... command) {
        return new Subprocess(List.of(command));
    }

    static Subprocess jcmd(ProcessHandle jvm) {
        return of(Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(), String.valueOf(jvm.pid()));
    }

    Subprocess with(String... arguments) {
        return new Subprocess(
                Stream.concat(command.stream(), Stream.of(arguments)).toList());
    }

    /** Returns what it printed. */
    String run() throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        process.getOutputStream().close();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.waitFor() != 0) {
            throw new CommandFailure("'%s' failed: %s".formatted(String.join(" ", command), output.strip()));
        }
        return output;
    }
}
