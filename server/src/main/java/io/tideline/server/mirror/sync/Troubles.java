package io.tideline.server.mirror.sync;

import io.tideline.server.access.LogText;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What one round could not copy, each as a sentence for an operator. */
final class Troubles {
    private static final int MAX_SENTENCES = 20;
    private static final int MAX_SENTENCE_LENGTH = 1_000;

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

    /** The sentences quote the names of the source's groups, and go into logs and onto terminals. */
    List<String> about(Predicate<String> topics) {
        List<String> sentences = found.stream()
                .filter(trouble -> trouble.topic().map(topics::test).orElse(true))
                .map(trouble -> LogText.oneLine(trouble.sentence(), MAX_SENTENCE_LENGTH))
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
