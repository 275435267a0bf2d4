package io.tideline.coordinator.group.consumer;

import com.google.common.base.Strings;
import io.tideline.coordinator.group.assign.TopicIdPartition;
import io.tideline.coordinator.group.classic.JoinGroupProtocol;
import io.tideline.coordinator.runtime.DecodedRecord;
import io.tideline.coordinator.runtime.FieldReader;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The formatter of a consumer group's records for people to read. It decodes them as a coordinator does. */
public final class ConsumerRecordFormatter {
    private ConsumerRecordFormatter() {}

    /**
     * Decodes a record, or returns empty for one of another type.
     *
     * @param key a reader of which no field has been read yet
     */
    public static Optional<DecodedRecord> of(FieldReader key, @Nullable ByteBuffer value) {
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
                    case GroupRecords.MEMBER_METADATA ->
                        ofMember("member", key)
                                .withValue(
                                        GroupRecords.read(value, GroupRecords::readMemberMetadata),
                                        ConsumerRecordFormatter::addMemberMetadata);
                    case GroupRecords.TARGET ->
                        ofMember("target", key)
                                .withValue(
                                        GroupRecords.read(value, in -> GroupRecords.readHeld(in, 0)),
                                        (out, target) -> out.with("partitions", byTopicId(target)));
                    case GroupRecords.CURRENT_ASSIGNMENT ->
                        ofMember("assignment", key)
                                .withValue(
                                        GroupRecords.read(value, GroupRecords::readCurrentAssignment),
                                        ConsumerRecordFormatter::addCurrentAssignment);
                    default -> null;
                });
    }

    private static DecodedRecord ofGroup(String type, FieldReader key) {
        return DecodedRecord.ofType(type).with("group", key.string());
    }

    private static DecodedRecord ofMember(String type, FieldReader key) {
        return ofGroup(type, key).with("member", key.string());
    }

    private static void addMemberMetadata(DecodedRecord out, ConsumerMemberMetadata metadata) {
        out.with("instanceId", metadata.instanceId())
                .with("clientId", metadata.clientId())
                .with("host", metadata.host())
                .with("rack", metadata.rackId())
                .with("topics", metadata.subscription().topics())
                .with("pattern", Strings.emptyToNull(metadata.subscription().pattern()))
                .with("rebalanceTimeoutMs", metadata.rebalanceTimeoutMs())
                .with("assignor", Objects.toString(metadata.assignor(), null));
        if (metadata.sessionTimeoutMs() != 0) {
            out.with("sessionTimeoutMs", metadata.sessionTimeoutMs());
        }
        if (metadata.classic() != null) {
            out.with(
                    "classicProtocols",
                    metadata.classic().protocols().stream()
                            .map(JoinGroupProtocol::name)
                            .toList());
        }
    }

    private static void addCurrentAssignment(DecodedRecord out, CurrentAssignment current) {
        out.with("epoch", current.epoch())
                .with("assigned", byTopicId(current.assigned()))
                .with("revoking", byTopicId(current.revoking()))
                .with("waiting", current.waiting());
    }

    private static Map<String, List<Integer>> byTopicId(Map<TopicIdPartition, Integer> held) {
        Map<String, List<Integer>> topics = new LinkedHashMap<>();
        TopicIdPartition.byTopic(held.keySet())
                .forEach((topic, partitions) -> topics.put(
                        topic.toString(),
                        partitions.stream().map(TopicIdPartition::partition).toList()));
        return topics;
    }
}
