package io.tideline.it.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.util.Properties;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SystemdUnitsTest {
    @ParameterizedTest
    @CsvSource({
        "tideline.service, server.properties, log.dirs",
        "tideline-zookeeper.service, zookeeper.properties, dataDir"
    })
    void theDataDirectoryCanBeAMountThatTheUnitWaitsFor(String unitFile, String settingsFile, String setting)
            throws IOException {
        Properties unit = read(unitFile);
        String data = read(settingsFile).getProperty(setting);

        assertThat("/var/lib/" + unit.getProperty("StateDirectory")).isEqualTo(data);
        assertThat(unit).containsEntry("RequiresMountsFor", data).doesNotContainKey("DynamicUser");
        assertThat(unit).containsEntry("ProtectSystem", "strict");
    }

    private static Properties read(String name) throws IOException {
        var properties = new Properties();
        try (Reader file = Files.newBufferedReader(
                Prerequisites.projectRoot().resolve("deploy/three-nodes").resolve(name))) {
            properties.load(file);
        }
        return properties;
    }
}
