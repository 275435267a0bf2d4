package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DocumentedExampleTest {
    @ParameterizedTest
    @ValueSource(strings = {"README.md", "docs/testing.md"})
    void thePageShowsTheTestThatTheExampleRuns(String page) throws IOException {
        Path root = Prerequisites.projectRoot();
        String test =
                Files.readString(root.resolve("examples/plain/src/test/java/com/example/orders/FailoverTest.java"));

        assertThat(root.resolve(page)).content().contains(test.substring(test.indexOf("@TidelineTest")));
    }
}
