package io.tideline.it.kafka.differential;

import com.google.gson.JsonObject;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.ApiKeys;

/**
 * One story to tell both clusters. {@link CaseFiles} has the syntax.
 *
 * @param given told once
 * @param steps told once for each version
 */
record Case(ApiKeys api, String title, List<Short> versions, List<Step> given, List<Step> steps, List<Rule> rules) {
    sealed interface Step {}

    /**
     * @param version absent for the version under test, or for the newest if this is another API
     * @param target a broker's id, {@code controller}, {@code other}, {@code coordinator}, {@code bystander}, {@code txnCoordinator} or {@code txnBystander}
     */
    record Send(ApiKeys api, Optional<Short> version, String target, JsonObject body) implements Step {}

    record Reconnect() implements Step {}

    record Stop(int broker) implements Step {}

    record Start(int broker) implements Step {}

    sealed interface Rule {}

    /** Lines that depend on chance or on other cases. */
    record Ignore(Glob paths) implements Rule {}

    record Only(Glob paths) implements Rule {}

    /** A deliberate difference, by its name in the documentation. It covers Tideline's lines that match. */
    record Differs(String name, Glob lines) implements Rule {}

    /** Matches anywhere in a text. {@code *} is anything, and {@code |} divides alternatives. */
    record Glob(String text) {
        boolean isIn(String line) {
            return Stream.of(text.split("\\|"))
                    .map(alternative -> Stream.of(alternative.strip().split("\\*"))
                            .map(Pattern::quote)
                            .collect(Collectors.joining(".*")))
                    .anyMatch(regex -> Pattern.compile(regex).matcher(line).find());
        }
    }

    <R extends Rule> Stream<R> rules(Class<R> kind) {
        return rules.stream().filter(kind::isInstance).map(kind::cast);
    }

    boolean compares(String path) {
        return rules(Ignore.class).noneMatch(rule -> rule.paths().isIn(path))
                && rules(Only.class).allMatch(rule -> rule.paths().isIn(path));
    }
}
