package io.tideline.compatibility;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What a release offered, one fact to a line. Later versions may add facts and must keep these.
 *
 * <p>A line like {@code subject requires something} is a demand on the user, so it works the other way round: it may
 * go, but a subject that was released may not gain one.
 */
record Baseline(Set<String> facts) {
    static final String REQUIRES = " requires ";

    List<String> breaksIn(Set<String> current) {
        Stream<String> lost = facts.stream()
                .filter(fact -> !fact.contains(REQUIRES) && !current.contains(fact))
                .map(fact -> "removed or changed: " + fact);
        Stream<String> demanded = current.stream()
                .filter(fact -> fact.contains(REQUIRES) && !facts.contains(fact))
                .filter(fact -> facts.contains(fact.substring(0, fact.indexOf(REQUIRES))))
                .map(fact -> "newly required: " + fact);
        return Stream.concat(lost, demanded).sorted().toList();
    }
}
