package io.tideline.it.kafka;

import static java.util.stream.Collectors.joining;

import io.tideline.testing.Prerequisites;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Other people's programs, where {@code .ci/install} puts them. Each runs in the directory that it is given. */
public final class Programs {
    public static final List<String> SMALL_JVM = List.of("-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

    private Programs() {}

    /** A main class of Apache Kafka, on a class path that has nothing of Tideline. */
    public static ProcessBuilder kafka(Path directory, String mainClass, Object... arguments) {
        return java(directory, List.of("kafka"), mainClass, arguments);
    }

    /** @param main a class, or a source file */
    public static ProcessBuilder java(Path directory, List<String> jarFolders, Object main, Object... arguments) {
        String classPath =
                jarFolders.stream().map(jars -> installed(jars) + "/*").collect(joining(File.pathSeparator));
        List<String> java = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        java.addAll(SMALL_JVM);
        java.addAll(List.of("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", classPath, main.toString()));
        return builder(directory, java, arguments);
    }

    public static ProcessBuilder pythonWithConfluentKafka(Path directory, Object... arguments) {
        return builder(
                directory, List.of(installed("confluent-kafka/bin/python").toString(), "-u"), arguments);
    }

    /** A program among the tests' resources. */
    public static Path source(String resource) {
        return Prerequisites.projectRoot()
                .resolve("integration-tests/src/test/resources")
                .resolve(resource);
    }

    public static ProcessBuilder onPath(Path directory, String name, Object... arguments) {
        return builder(directory, List.of(Prerequisites.program(name).toString()), arguments);
    }

    /** @param arguments separated by single spaces */
    public static ProcessBuilder kcat(Path directory, String arguments) {
        return onPath(directory, "kcat", (Object[]) arguments.split(" "));
    }

    public static ProcessBuilder nodeWithKafkaJs(Path directory, Object... arguments) {
        ProcessBuilder node = onPath(directory, "node", arguments);
        node.environment().put("NODE_PATH", installed("kafkajs/node_modules").toString());
        return node;
    }

    private static ProcessBuilder builder(Path directory, List<String> program, Object... arguments) {
        List<String> command = new ArrayList<>(program);
        Stream.of(arguments).map(String::valueOf).forEach(command::add);
        return new ProcessBuilder(command).directory(directory.toFile());
    }

    public static Path installed(String name) {
        Path path = Prerequisites.projectRoot().resolve(".tideline/programs").resolve(name);
        Prerequisites.require(Files.exists(path), path + " is missing. Run .ci/install.");
        return path;
    }
}
