package io.tideline.coordinator.group.classic;

import io.tideline.coordinator.runtime.FieldReader;
import io.tideline.model.PartitionName;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * A parser of the subscriptions and assignments that consumers exchange (Kafka's {@code ConsumerProtocol}). It reads
 * only the fields that every version begins with. Members may send any bytes, so malformed ones give an empty result.
 */
final class ConsumerFormat {
    static final String PROTOCOL_TYPE = "consumer";

    private ConsumerFormat() {}

    static Optional<Set<String>> topicsIn(ByteBuffer subscription) {
        return read(subscription, in -> Set.copyOf(in.array(FieldReader::string)));
    }

    static Optional<List<PartitionName>> partitionsIn(ByteBuffer assignment) {
        return read(
                assignment,
                in -> in.array(ConsumerFormat::partitionsOfTopic).stream()
                        .flatMap(List::stream)
                        .toList());
    }

    private static List<PartitionName> partitionsOfTopic(FieldReader in) {
        String topic = in.string();
        return in.array(item -> new PartitionName(topic, item.int32()));
    }

    private static <T> Optional<T> read(ByteBuffer bytes, Function<FieldReader, T> parse) {
        try {
            return Optional.of(parse.apply(FieldReader.plain(bytes)));
        } catch (BufferUnderflowException | IllegalArgumentException notThisFormat) {
            return Optional.empty();
        }
    }
}
