package io.tideline.server.kafka.translate;

import io.tideline.model.TopicId;
import org.apache.kafka.common.Uuid;

/** Conversions between {@link TopicId} and Kafka's {@link Uuid}. */
public final class TopicIds {
    private TopicIds() {}

    public static Uuid toKafka(TopicId id) {
        return new Uuid(id.high(), id.low());
    }

    public static TopicId fromKafka(Uuid id) {
        return new TopicId(id.getMostSignificantBits(), id.getLeastSignificantBits());
    }
}
