package io.tideline.cli.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.common.base.Utf8;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.UsageException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;

/** The reader of a password from the keyboard or a pipe. An argument would be visible to every process. */
final class PasswordInput {
    private static final int MAX_BYTES = 1_024;

    private PasswordInput() {}

    static String read(Console console) throws IOException {
        String password = console.isTerminal(Console.Channel.IN) ? typed() : piped(console.in());
        if (password.isEmpty()
                || CharMatcher.javaIsoControl().matchesAnyOf(password)
                || !password.equals(password.strip())) {
            // A settings file could not hold such a password.
            throw new UsageException(
                    "The password must be one line on standard input, not empty, and without spaces at its ends.");
        }
        return password;
    }

    private static String piped(InputStream in) throws IOException {
        // A FileInputStream's own readNBytes seeks, which a pipe cannot.
        byte[] bytes = new BufferedInputStream(in).readNBytes(MAX_BYTES + 1);
        if (bytes.length > MAX_BYTES || !Utf8.isWellFormed(bytes)) {
            throw new UsageException("The password must be UTF-8, of at most " + MAX_BYTES + " bytes.");
        }
        return CharMatcher.anyOf("\uFEFF\r\n").trimFrom(new String(bytes, UTF_8));
    }

    @SuppressWarnings("SystemConsoleNull") // It can be null before JDK 22.
    private static String typed() {
        java.io.Console keyboard = System.console();
        if (keyboard == null) {
            throw new UsageException(
                    "The password would be seen as it is typed. Pipe it in, or leave the output on the terminal.");
        }
        char[] first = keyboard.readPassword("Password: ");
        if (first == null || !Arrays.equals(first, keyboard.readPassword("Again: "))) {
            throw new CommandFailure("The two passwords differ. Nothing was changed.");
        }
        return new String(first);
    }
}
