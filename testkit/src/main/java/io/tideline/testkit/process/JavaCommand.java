package io.tideline.testkit.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The command line that starts a Tideline process on this JVM, with the serial collector unless another is named. */
public record JavaCommand(String classPath, List<String> extraOptions) {
    private static final String MAIN_CLASS = "io.tideline.cli.Tideline";

    /** Uses this JVM's class path. */
    public JavaCommand(List<String> extraOptions) {
        this(System.getProperty("java.class.path"), extraOptions);
    }

    /** Uses the options in {@code TIDELINE_JAVA_OPTS}. */
    public static JavaCommand from(Map<String, String> environment) {
        return new JavaCommand(words(environment.getOrDefault("TIDELINE_JAVA_OPTS", "")));
    }

    /** @param profile the name of an {@code .options} file beside this class */
    public List<String> toRun(String profile, List<String> arguments) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(optionsIn("common"));
        command.addAll(optionsIn(profile));
        if (!namesCollector()) {
            command.add("-XX:+UseSerialGC");
        }
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(option -> option.startsWith("-XX:SharedArchiveFile="))
                .forEach(command::add);
        command.addAll(extraOptions);
        command.addAll(List.of("-cp", classPath, MAIN_CLASS));
        command.addAll(arguments);
        return command;
    }

    public JavaCommand with(List<String> options) {
        return new JavaCommand(
                classPath,
                Stream.concat(extraOptions.stream(), options.stream()).toList());
    }

    private boolean namesCollector() {
        List<String> inherited = words(System.getenv().getOrDefault("JAVA_TOOL_OPTIONS", ""));
        return Stream.concat(extraOptions.stream(), inherited.stream())
                .anyMatch(option -> option.matches("-XX:\\+Use\\w+GC"));
    }

    private static List<String> optionsIn(String profile) throws IOException {
        return Resources.readLines(Resources.getResource(JavaCommand.class, profile + ".options"), UTF_8).stream()
                .filter(line -> line.startsWith("-"))
                .toList();
    }

    private static List<String> words(String text) {
        return Stream.of(text.split("\\s+")).filter(word -> !word.isEmpty()).toList();
    }
}
