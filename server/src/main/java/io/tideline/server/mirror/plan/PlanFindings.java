package io.tideline.server.mirror.plan;

import io.tideline.v1.PlanMirrorResponse;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The obstacles and warnings of a plan. Each names a few of the things that it concerns, so that a plan stays short. */
final class PlanFindings {
    private static final int MAX_NAMED = 10;
    private static final int MAX_SENTENCES = 50;

    private final Set<String> obstacles = new LinkedHashSet<>();
    private final Set<String> warnings = new LinkedHashSet<>();

    void obstacle(String sentence) {
        add(obstacles, sentence);
    }

    void warning(String sentence) {
        add(warnings, sentence);
    }

    /** @param format takes the names, of which there may be none, and then nothing is added */
    void obstacle(String format, Collection<?> names) {
        listOf(names).ifPresent(list -> obstacle(format.formatted(list)));
    }

    void warning(String format, Collection<?> names) {
        listOf(names).ifPresent(list -> warning(format.formatted(list)));
    }

    PlanMirrorResponse addTo(PlanMirrorResponse.Builder plan) {
        return plan.addAllObstacles(obstacles).addAllWarnings(warnings).build();
    }

    private static void add(Set<String> sentences, String sentence) {
        sentences.add(sentences.size() < MAX_SENTENCES ? sentence : "There are more, which are not shown.");
    }

    private static Optional<String> listOf(Collection<?> names) {
        String first = names.stream().limit(MAX_NAMED).map(String::valueOf).collect(Collectors.joining(", "));
        return Optional.of(names.size() > MAX_NAMED ? first + " and " + (names.size() - MAX_NAMED) + " more" : first)
                .filter(any -> !names.isEmpty());
    }
}
