package io.tideline.it.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Command;
import io.tideline.testing.Prerequisites;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the archive's launcher with a Java that prints its arguments. */
class LauncherOptionsTest {
    @ParameterizedTest
    @CsvSource({
        "-XX:+UseG1GC, -Dother=1, false",
        "-Xmx2g, -XX:+UseZGC, false",
        "'-Xmx2g -XX:+UseG1GC -Xss1m', '', false",
        "-XX:+UseNUMA, -XX:+DisableExplicitGC, true",
        "'', '', true"
    })
    void addsACollectorOnlyIfNeitherVariableNamesOne(String own, String inherited, boolean adds, @TempDir Path home)
            throws Exception {
        String arguments = javaArguments("--version", own, inherited, home);

        assertThat(arguments).contains(own);
        assertThat(arguments.contains("-XX:+UseSerialGC")).as(arguments).isEqualTo(adds);
    }

    @ParameterizedTest
    @CsvSource({
        "server, '', broker.options -XX:+UseG1GC",
        "server, -XX:+UseZGC, broker.options -Dtideline",
        "zookeeper, '', zookeeper.options -XX:+UseG1GC",
        "dev, '', brief.options -XX:+UseSerialGC"
    })
    void serversGetTheProductionProfile(String command, String own, String expected, @TempDir Path home)
            throws Exception {
        assertThat(javaArguments(command, own, "", home)).contains("/lib/" + expected);
    }

    private static String javaArguments(String command, String own, String inherited, Path home) throws Exception {
        Path bin = Files.createDirectory(home.resolve("bin"));
        Files.createFile(Files.createDirectory(home.resolve("lib")).resolve("tideline.jar"));
        Files.copy(Prerequisites.projectRoot().resolve("deploy/src/main/dist/bin/tideline"), bin.resolve("tideline"));
        Files.setPosixFilePermissions(
                Files.writeString(bin.resolve("java"), "#!/bin/sh\necho \"$@\"\n"),
                PosixFilePermissions.fromString("rwx------"));
        var launcher = new ProcessBuilder("sh", "bin/tideline", command).directory(home.toFile());
        launcher.environment()
                .putAll(Map.of(
                        "JAVA_HOME", home.toString(), "TIDELINE_JAVA_OPTS", own, "JAVA_TOOL_OPTIONS", inherited));

        return Command.start(launcher).succeeds().output();
    }
}
