package io.tideline.cli.topic;

import com.google.common.collect.Maps;
import io.tideline.cli.connect.Clients;
import io.tideline.cli.connect.StartPosition;
import io.tideline.client.Consumer;
import io.tideline.client.TopicDescription;
import io.tideline.client.TopicPartition;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.UsageException;
import java.io.IOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The position that {@code topic trim -o} selects. It is resolved for every partition before any is trimmed. */
sealed interface TrimPoint {
    /** The first offset to keep in each chosen partition. A partition that is absent keeps nothing. */
    Map<TopicPartition, Long> resolve(TopicDescription topic, List<TopicPartition> chosen, Clients clients)
            throws IOException;

    record End() implements TrimPoint {
        @Override
        public Map<TopicPartition, Long> resolve(TopicDescription topic, List<TopicPartition> chosen, Clients clients) {
            return Map.of();
        }
    }

    record Offset(long offset) implements TrimPoint {
        @Override
        public Map<TopicPartition, Long> resolve(TopicDescription topic, List<TopicPartition> chosen, Clients clients) {
            if (chosen.size() > 1) {
                throw new UsageException("""
                        Offset %d is a different record in each of the %d partitions of '%s'. Nothing was trimmed. Name \
                        one with -p, or trim them all with -o @TIME or -o end.""".formatted(offset, chosen.size(), topic.name()));
            }
            TopicPartition partition = chosen.get(0);
            topic.partitions().get(partition.partition()).offsets().ifPresent(offsets -> {
                if (offset > offsets.highWatermark()) {
                    throw new CommandFailure("Offset %d is out of range: %s ends at %d. Nothing was trimmed."
                            .formatted(offset, partition, offsets.highWatermark()));
                }
            });
            return Map.of(partition, offset);
        }
    }

    /** Keeps the first record that is at least this new, and all after it. */
    record Time(long epochMillis) implements TrimPoint {
        @Override
        public Map<TopicPartition, Long> resolve(TopicDescription topic, List<TopicPartition> chosen, Clients clients)
                throws IOException {
            // A committed read would not see past an open transaction.
            try (Consumer consumer = Consumer.create(clients.consumerSettings(
                    Map.of(), Map.of("group.id", "", "isolation.level", "read_uncommitted")))) {
                // The ends come first, so that a record which arrives after a search that found nothing stays.
                Map<TopicPartition, Long> firstKept = new HashMap<>(consumer.endOffsets(chosen));
                firstKept.putAll(consumer.offsetsForTimes(Maps.toMap(chosen, partition -> epochMillis)));
                return firstKept;
            }
        }
    }

    /**
     * @throws UsageException if the text is invalid, or is a time in the future, as a wrong year or unit would be
     */
    static TrimPoint parse(String text) {
        if (text.equals("end")) {
            return new End();
        }
        StartPosition position = text.matches("\\d{1,18}|@.*") ? StartPosition.ofOption(text) : null;
        if (position instanceof StartPosition.Offset at) {
            return new Offset(at.offset());
        }
        if (!(position instanceof StartPosition.Time time)) {
            throw new UsageException("--offset must be an offset, @TIME or 'end', not '" + text + "'.");
        }
        if (time.epochMillis() > System.currentTimeMillis()) {
            throw new UsageException("%s is in the future: %s. Nothing was trimmed. To drop every record, give -o end."
                    .formatted(text, Instant.ofEpochMilli(time.epochMillis())));
        }
        return new Time(time.epochMillis());
    }
}
