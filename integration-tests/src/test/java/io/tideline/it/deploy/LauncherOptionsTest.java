package io.tideline.it.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Command;
import io.tideline.testing.Prerequisites;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the archive's launcher with a script in place of Java. */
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

    @Test
    void systemErrorsAreInEnglishInAnyLocale(@TempDir Path home) throws Exception {
        // The C library chooses a translation by the locale's name, so any locale will do under a German one.
        Files.createSymbolicLink(home.resolve("de_DE.UTF-8"), Path.of("/usr/lib/locale/C.utf8"));
        var german = Map.of("LOCPATH", home.toString(), "LC_ALL", "de_DE.UTF-8", "LANGUAGE", "de");

        assertThat(launch("server", "env echo 2>&1 >/dev/full || true", german, home))
                .contains("No space left on device");
    }

    private static String javaArguments(String command, String own, String inherited, Path home) throws Exception {
        return launch(command, "echo \"$@\"", Map.of("TIDELINE_JAVA_OPTS", own, "JAVA_TOOL_OPTIONS", inherited), home);
    }

    /** @param java the script that stands for Java */
    private static String launch(String command, String java, Map<String, String> environment, Path home)
            throws Exception {
        Path bin = Files.createDirectory(home.resolve("bin"));
        Files.createFile(Files.createDirectory(home.resolve("lib")).resolve("tideline.jar"));
        Files.copy(Prerequisites.projectRoot().resolve("deploy/src/main/dist/bin/tideline"), bin.resolve("tideline"));
        Files.setPosixFilePermissions(
                Files.writeString(bin.resolve("java"), "#!/bin/sh\n" + java + "\n"),
                PosixFilePermissions.fromString("rwx------"));
        var launcher = new ProcessBuilder("sh", "bin/tideline", command).directory(home.toFile());
        launcher.environment().putAll(environment);
        launcher.environment().put("JAVA_HOME", home.toString());

        return Command.start(launcher).result();
    }
}
