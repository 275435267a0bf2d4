package io.tideline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tideline.testkit.console.Console;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** A command that has run in this JVM, with no input. */
record Run(int exitCode, String out, String err) {
    static Run of(Object... arguments) {
        var out = new ByteArrayOutputStream();
        var err = new ByteArrayOutputStream();
        var console =
                new Console(InputStream.nullInputStream(), out, new PrintStream(err, true, UTF_8), Map.of(), Set.of());
        String[] words = Stream.of(arguments).map(String::valueOf).toArray(String[]::new);
        int exitCode = Tideline.commandLine(console, words).execute(words);
        return new Run(exitCode, out.toString(UTF_8), err.toString(UTF_8));
    }
}
