package io.tideline.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.controller.TopicSettings;
import io.tideline.settings.Setting;
import io.tideline.settings.SettingSet;
import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class SettingsPageTest {
    @Test
    void pageListsExactlyWhatIsDeclared() throws IOException {
        String declared = """
                # Settings

                A broker reads its settings from the file given to `tideline server`, then from the environment, then from
                `-X key=value` flags, and the last one wins. In the environment, `log.dirs` is written `TIDELINE_LOG_DIRS`.
                `broker.id`, `log.dirs` and `zookeeper.connect` are required. An unknown name or a bad value stops the broker
                before it touches anything. See [client.md](client.md#settings) for the Java client's settings, and
                [cli.md](cli.md#zookeeper) for ZooKeeper's.

                ## Broker

                %s
                ## Topic

                Give these to `tideline topic create -c`, or change them live with `tideline topic alter`.

                %s""".formatted(table(BrokerSettings.SET), table(TopicSettings.SET));
        Path generated = Files.writeString(Path.of("target", "settings.md"), declared);

        assertThat(Prerequisites.projectRoot().resolve("docs/settings.md"))
                .as("copy %s over it", generated.toAbsolutePath())
                .hasContent(declared);
    }

    private static String table(SettingSet settings) {
        StringBuilder table = new StringBuilder("| Setting | Default | Meaning |\n|---|---|---|\n");
        for (Setting<?> setting : settings.all()) {
            String fallback = setting.defaultText()
                    .filter(text -> !text.isEmpty())
                    .map(text -> text.equals(Long.toString(Long.MAX_VALUE)) ? "no limit" : "`" + text + "`")
                    .orElse("");
            table.append("| `%s` | %s | %s |\n".formatted(setting.name(), fallback, setting.doc()));
        }
        return table.toString();
    }
}
