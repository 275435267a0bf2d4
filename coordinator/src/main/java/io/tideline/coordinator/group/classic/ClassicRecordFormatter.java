package io.tideline.coordinator.group.classic;

import io.tideline.coordinator.runtime.DecodedRecord;
import io.tideline.coordinator.runtime.FieldReader;
import io.tideline.model.PartitionName;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The formatter of a classic group's record for people to read. It decodes the record as a coordinator does. */
public final class ClassicRecordFormatter {
    private ClassicRecordFormatter() {}

    /**
     * Decodes a record, or returns empty for one of another type.
     *
     * @param key a reader of which no field has been read yet
     */
    public static Optional<DecodedRecord> of(FieldReader key, @Nullable ByteBuffer value) {
        if (key.version() != GroupMetadataRecord.KEY_TYPE) {
            return Optional.empty();
        }
        return Optional.of(DecodedRecord.ofType("classic-group")
                .with("group", key.string())
                .withValue(
                        value == null ? null : GroupMetadataRecord.read(value), ClassicRecordFormatter::addSnapshot));
    }

    private static void addSnapshot(DecodedRecord out, GroupMetadataRecord snapshot) {
        Generation generation = snapshot.generation();
        out.with("generation", generation.number())
                .with("protocolType", generation.protocolType())
                .with("protocol", generation.protocol())
                .with("leader", generation.leader())
                .with(
                        "members",
                        snapshot.members().stream()
                                .map(member -> fieldsOf(member, generation))
                                .toList());
    }

    private static Map<String, Object> fieldsOf(ClassicMemberState member, Generation generation) {
        DecodedRecord out = new DecodedRecord()
                .with("id", member.id())
                .with("instanceId", member.instanceId())
                .with("clientId", member.memberMetadata().clientId())
                .with("host", member.memberMetadata().host())
                .with("sessionTimeoutMs", member.memberMetadata().sessionTimeoutMs())
                .with("rebalanceTimeoutMs", member.memberMetadata().rebalanceTimeoutMs());
        if (generation.protocolType().equals(ConsumerFormat.PROTOCOL_TYPE)) {
            ConsumerFormat.topicsIn(member.metadata())
                    .ifPresent(topics ->
                            out.with("topics", topics.stream().sorted().toList()));
            ConsumerFormat.partitionsIn(member.assignment())
                    .ifPresent(assigned -> out.with(
                            "assigned",
                            assigned.stream().map(PartitionName::toString).toList()));
        }
        return out.fields();
    }
}
