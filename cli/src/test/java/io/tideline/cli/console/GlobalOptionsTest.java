package io.tideline.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.server.BrokerSettings;
import io.tideline.testkit.console.Console;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class GlobalOptionsTest {
    @Test
    void warnsOfQuotesAroundAnythingButASecret() {
        var errors = new ByteArrayOutputStream();
        var console = new Console(
                InputStream.nullInputStream(), errors, new PrintStream(errors, true, UTF_8), Map.of(), Set.of());
        var file = Map.of("log.dirs", "\"/data\"", "zookeeper.password", "'quoted'", "broker.id", "1");

        assertThat(new GlobalOptions().settingsOver(file, BrokerSettings.SET, console))
                .isEqualTo(file);
        assertThat(errors.toString(UTF_8)).contains("quotes around log.dirs").hasLineCount(1);
    }
}
