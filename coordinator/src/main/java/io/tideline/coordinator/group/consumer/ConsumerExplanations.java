package io.tideline.coordinator.group.consumer;

import com.google.common.base.Strings;
import io.tideline.coordinator.group.assign.PartitionId;
import io.tideline.coordinator.shard.Explanation;
import io.tideline.coordinator.shard.FieldReader;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The formatter of a consumer group's records for people to read. It decodes them as a coordinator does. */
public final class ConsumerExplanations {
    private ConsumerExplanations() {}

    /**
     * Decodes a record, or returns empty for one of another type.
     *
     * @param key a reader of which no field has been read yet
     */
    public static Optional<Explanation> of(FieldReader key, @Nullable ByteBuffer value) {
        return Optional.ofNullable(
                switch (key.version()) {
                    case GroupRecords.EPOCH ->
                        ofGroup("group-epoch", key)
                                .withValue(
                                        GroupRecords.read(value, GroupRecords::readEpoch),
                                        (out, epoch) -> out.with("epoch", epoch.number()));
                    case GroupRecords.TARGET_EPOCH ->
                        ofGroup("target-epoch", key)
                                .withValue(
                                        GroupRecords.read(value, FieldReader::int32),
                                        (out, epoch) -> out.with("epoch", epoch));
                    case GroupRecords.PROFILE ->
                        ofMember("member", key)
                                .withValue(
                                        GroupRecords.read(value, GroupRecords::readProfile),
                                        ConsumerExplanations::addProfile);
                    case GroupRecords.TARGET ->
                        ofMember("target", key)
                                .withValue(
                                        GroupRecords.read(value, in -> GroupRecords.readHeld(in, 0)),
                                        (out, target) -> out.with("partitions", byTopicId(target)));
                    case GroupRecords.HOLDING ->
                        ofMember("assignment", key)
                                .withValue(
                                        GroupRecords.read(value, GroupRecords::readHolding),
                                        ConsumerExplanations::addHolding);
                    default -> null;
                });
    }

    private static Explanation ofGroup(String type, FieldReader key) {
        return Explanation.ofType(type).with("group", key.string());
    }

    private static Explanation ofMember(String type, FieldReader key) {
        return ofGroup(type, key).with("member", key.string());
    }

    private static void addProfile(Explanation out, Profile profile) {
        out.with("instanceId", profile.instanceId())
                .with("clientId", profile.clientId())
                .with("host", profile.host())
                .with("rack", profile.rackId())
                .with("topics", profile.subscription().topics())
                .with("pattern", Strings.emptyToNull(profile.subscription().pattern()))
                .with("rebalanceTimeoutMs", profile.rebalanceTimeoutMs())
                .with("assignor", Objects.toString(profile.assignor(), null));
    }

    private static void addHolding(Explanation out, Holding holding) {
        out.with("epoch", holding.epoch())
                .with("assigned", byTopicId(holding.assigned()))
                .with("revoking", byTopicId(holding.revoking()))
                .with("waiting", holding.waiting());
    }

    private static Map<String, List<Integer>> byTopicId(Map<PartitionId, Integer> held) {
        Map<String, List<Integer>> topics = new LinkedHashMap<>();
        PartitionId.byTopic(held.keySet())
                .forEach((topic, partitions) -> topics.put(
                        topic.toString(),
                        partitions.stream().map(PartitionId::partition).toList()));
        return topics;
    }
}
