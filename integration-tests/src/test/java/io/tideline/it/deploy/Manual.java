package io.tideline.it.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;

/** The code blocks of docs/deployment.md. */
final class Manual {
    static final String PASSWORD = "the new password";

    private Manual() {}

    /** Those in that language, from the heading to the next one of any level. */
    static List<String> blocks(String heading, String language) throws IOException {
        String page = Files.readString(Prerequisites.projectRoot().resolve("docs/deployment.md"));
        assertThat(page).contains("# " + heading + "\n");
        String section = page.substring(page.indexOf("# " + heading + "\n")).split("\n##", 2)[0];
        List<String> blocks = Pattern.compile("(?s)```" + language + "\n(.*?)```")
                .matcher(section)
                .results()
                .map(block -> block.group(1))
                .toList();
        assertThat(blocks).as("%s blocks under %s", language, heading).isNotEmpty();
        return blocks;
    }

    static String text(String heading, String language) throws IOException {
        return String.join("", blocks(heading, language));
    }
}
