package io.tideline.it.security;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What came back, in any protocol.
 *
 * @param errors the names of the error codes at any depth, or the status if it is not success
 */
record Answer(Set<String> errors, String text) {
    static final String DISCONNECTED = "DISCONNECTED";

    static Answer failed(String error, String text) {
        return new Answer(Set.of(error), text);
    }

    Answer succeeded() {
        assertThat(errors).as(text).isEmpty();
        return this;
    }

    /** The first of that name. */
    String field(String name) {
        Matcher field =
                Pattern.compile("\\b" + name + "(?:=|: )['\"]?([^'\",)\\s]*)").matcher(text);
        assertThat(field.find()).as("%s in %s", name, text).isTrue();
        return field.group(1);
    }
}
