package io.tideline.server.mirror.sync;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What one round could not copy, each as a sentence for an operator. */
final class Troubles {
    private static final int MAX_SENTENCES = 20;

    /** @param topic absent if it concerns them all */
    private record Trouble(Optional<String> topic, String sentence) {}

    private final Set<Trouble> found = new LinkedHashSet<>();

    void add(String sentence) {
        found.add(new Trouble(Optional.empty(), sentence));
    }

    void add(String topic, String sentence) {
        found.add(new Trouble(Optional.of(topic), sentence));
    }

    void addAll(Troubles others) {
        found.addAll(others.found);
    }

    boolean isEmpty() {
        return found.isEmpty();
    }

    List<String> about(Predicate<String> topics) {
        List<String> sentences = found.stream()
                .filter(trouble -> trouble.topic().map(topics::test).orElse(true))
                .map(Trouble::sentence)
                .distinct()
                .toList();
        return sentences.size() <= MAX_SENTENCES
                ? sentences
                : Stream.concat(
                                sentences.stream().limit(MAX_SENTENCES),
                                Stream.of("There are %d more like these.".formatted(sentences.size() - MAX_SENTENCES)))
                        .toList();
    }
}
