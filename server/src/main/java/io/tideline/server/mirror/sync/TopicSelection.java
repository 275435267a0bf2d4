package io.tideline.server.mirror.sync;

import io.tideline.coordinator.group.consumer.TopicPattern;
import io.tideline.model.ApiException;
import io.tideline.model.TopicNames;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.v1.ErrorCode;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The topics of a source that a mirror copies: those whose whole name matches, but none that only brokers write to. */
public final class TopicSelection {
    /** Kafka does not flag these as internal. */
    private static final Set<String> OF_BROKERS = Set.of("__cluster_metadata", "__remote_log_metadata");

    private final Optional<TopicPattern> pattern;

    /**
     * @param regex empty for all
     * @throws ApiException if it is no regular expression
     */
    public TopicSelection(String regex) {
        try {
            pattern = regex.isEmpty() ? Optional.empty() : Optional.of(TopicPattern.compile(regex));
        } catch (IllegalArgumentException e) {
            throw new ApiException(ErrorCode.INVALID_REQUEST, String.valueOf(e.getMessage()));
        }
    }

    public boolean isAll() {
        return pattern.isEmpty();
    }

    /** Each name is matched only once, because this runs on a loop in every round. Only one thread may call it. */
    public List<SourceMetadata.Topic> among(SourceMetadata source) {
        Set<String> names = source.topics().keySet();
        Set<String> matching =
                pattern.map(regex -> Set.copyOf(regex.matchesAmong(names))).orElse(names);
        return source.topics().values().stream()
                .filter(topic ->
                        !topic.internal() && !TopicNames.isInternal(topic.name()) && !OF_BROKERS.contains(topic.name()))
                .filter(topic -> matching.contains(topic.name()))
                .sorted(Comparator.comparing(SourceMetadata.Topic::name))
                .toList();
    }

    public boolean matches(String topic) {
        return pattern.map(regex -> regex.matches(topic)).orElse(true);
    }
}
