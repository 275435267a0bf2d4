package io.tideline.it.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.deploy.Hosts.Host;
import io.tideline.testing.Prerequisites;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class ArchiveTest {
    @Test
    void hasThePagesThatMessagesPointTo() throws Exception {
        Path installation = Archive.installation();

        assertThat(installation.resolve("CHANGELOG.md")).isNotEmptyFile();
        try (var pages = Files.list(Prerequisites.projectRoot().resolve("docs"))) {
            assertThat(pages)
                    .isNotEmpty()
                    .allSatisfy(page -> assertThat(installation.resolve("docs").resolve(page.getFileName()))
                            .hasSameBinaryContentAs(page));
        }
    }

    @Test
    void itsOwnSettingsRunABrokerInAChrootAndTheReadmesExampleWritesToIt(
            @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws Exception {
        Path installation = Archive.installation();
        String readme = Files.readString(Prerequisites.projectRoot().resolve("README.md"));
        int example = readme.indexOf("```java\n") + "```java\n".length();
        try (Hosts hosts = new Hosts(directory)) {
            Host host = hosts.add(1);
            host.write("Example.java", """
                    import static java.nio.charset.StandardCharsets.UTF_8;
                    import io.tideline.client.*;
                    import java.util.Map;
                    class Example { public static void main(String[] args) { %s } }
                    """.formatted(readme.substring(example, readme.indexOf("```", example))));

            String output = host.start(
                            Map.of("HERE", installation.toString(), "JDK", System.getProperty("java.home")), """
                    tideline() { "$HERE/bin/tideline" "$@"; }
                    tideline zookeeper "$HERE/config/zookeeper.properties" >zookeeper.log 2>&1 &
                    tideline server "$HERE/config/server.properties" -X zookeeper.connect=127.0.0.1:2181/a/chroot >server.log 2>&1 &
                    tideline cluster health --wait >&2
                    tideline topic create orders >&2
                    client=$(ls "$HERE"/lib/*.jar | grep -vE '/(tideline(-(cli|server|coordinator|replication|broker-core)-.*)?\\.jar|zookeeper|curator|kafka)' | tr '\\n' :)
                    "$JDK/bin/java" -cp "$client" Example.java >&2
                    tideline consume orders --exit
                    tideline completion | bash -n
                    """)
                    .result();

            assertThat(output).isEqualTo("paid\n");
        }
        try (var files = Files.list(installation.resolve("lib"))) {
            assertThat(files.filter(file -> file.toString().endsWith(".jsa")))
                    .as("class data")
                    .singleElement()
                    .satisfies(file -> assertThat(file).isNotEmptyFile());
        }
    }
}
