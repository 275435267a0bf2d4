package io.tideline.testkit.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A command's standard streams and environment. Neither {@code in} nor {@code out} is buffered. */
public record Console(
        InputStream in, OutputStream out, PrintStream err, Map<String, String> environment, Set<Channel> terminals) {

    /** The standard streams, by file descriptor. */
    public enum Channel {
        IN("0"),
        OUT("1"),
        ERR("2");

        private final String descriptor;

        Channel(String descriptor) {
            this.descriptor = descriptor;
        }
    }

    public static Console ofThisProcess() {
        String descriptors = System.getProperty("tideline.terminals", "");
        Set<Channel> terminals = Stream.of(Channel.values())
                .filter(channel -> descriptors.contains(channel.descriptor))
                .collect(Collectors.toUnmodifiableSet());
        return new Console(
                new FileInputStream(FileDescriptor.in), new StandardOutput(), System.err, System.getenv(), terminals);
    }

    public boolean isTerminal(Channel channel) {
        return terminals.contains(channel);
    }

    /** Whether standard output is neither a terminal nor a pipe. */
    public boolean outputIsFile() {
        return !isTerminal(Channel.OUT) && !StandardOutput.isPipe();
    }

    public void println(String text) throws IOException {
        out.write((text + "\n").getBytes(UTF_8));
    }

    public void warn(String text) {
        say("tideline: " + text);
    }

    /** Writes a line to standard error, in place of any {@link Progress}. */
    public void say(String text) {
        String eraseProgress = isTerminal(Channel.ERR) ? Progress.ERASE_LINE : "";
        err.println(eraseProgress + text);
    }
}
