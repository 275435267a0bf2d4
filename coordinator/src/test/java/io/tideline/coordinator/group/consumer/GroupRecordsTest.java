package io.tideline.coordinator.group.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.group.classic.JoinGroupProtocol;
import io.tideline.coordinator.runtime.CoordinatorRecord;
import io.tideline.coordinator.runtime.FieldReader;
import io.tideline.record.BatchView;
import io.tideline.record.RecordCursor;
import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class GroupRecordsTest {
    @Test
    void whatKafkaWroteIsReadAndWrittenAgainByteForByte() throws IOException {
        ByteBuffer log = ByteBuffer.wrap(Files.readAllBytes(
                Prerequisites.shared("kafka-logs/clean/__consumer_offsets-0/00000000000000000000.log")));
        Set<Integer> compared = new HashSet<>();
        BatchView batch = new BatchView();
        for (int at = 0; at < log.limit(); at += batch.sizeInBytes()) {
            for (RecordCursor record = RecordCursor.over(batch.wrap(log, at)); !batch.isControl() && record.next(); ) {
                FieldReader key = FieldReader.plain(record.key());
                if (GroupRecords.KEY_TYPES.contains(key.version()) && record.value() != null) {
                    CoordinatorRecord ours = rewritten(record.key(), record.value());

                    assertThat(ByteBuffer.wrap(ours.key())).isEqualTo(record.key());
                    assertThat(ByteBuffer.wrap(ours.value()))
                            .as("type %d", key.version())
                            .isEqualTo(record.value());
                    compared.add(key.version());
                }
            }
        }
        assertThat(compared).isEqualTo(GroupRecords.KEY_TYPES);
    }

    @Test
    void aClassicMemberIsStoredAsKafkaStoresIt() {
        // These bytes come from Kafka 4.4.0's ConsumerGroupMemberMetadataValue.
        byte[] value =
                HexFormat.of().parseHex("000000000263032f68020274010000012c00010011010000002d020672616e67650301020000");
        var classic =
                new ClassicMemberDetails(45, List.of(new JoinGroupProtocol("range", ByteBuffer.wrap(new byte[] {1, 2
                }))));
        var member = new ConsumerMemberMetadata(
                null, null, "c", "/h", new Subscription(List.of("t"), ""), 300, null, 0, classic);

        assertThat(new GroupRecords("g").metadata("m", member).value()).isEqualTo(value);
        assertThat(GroupRecords.read(ByteBuffer.wrap(value), GroupRecords::readMemberMetadata))
                .isEqualTo(member);
    }

    /** It ends the record, if it is there at all, and no group state keeps it. */
    private static long timeIn(ByteBuffer targetEpoch) {
        return targetEpoch.remaining() < Long.BYTES ? 0 : targetEpoch.getLong(targetEpoch.limit() - Long.BYTES);
    }

    private static CoordinatorRecord rewritten(ByteBuffer keyBytes, ByteBuffer value) {
        ConsumerGroupState state = new ConsumerGroupState();
        FieldReader applied = FieldReader.plain(keyBytes);
        GroupRecords records = new GroupRecords(applied.string());
        GroupRecords.apply(applied, value, state);

        FieldReader key = FieldReader.plain(keyBytes);
        key.string();
        String member = key.version() == 3 || key.version() == 6 ? null : key.string();
        return switch (key.version()) {
            case 3 -> records.epoch(state.epoch(), state.topicsHash());
            case 5 -> records.metadata(member, state.metadataOf(member));

            case 6 -> records.targetEpoch(state.targetEpoch(), timeIn(value));
            case 7 -> records.target(member, state.targetOf(member).partitions());
            default -> records.currentAssignment(member, state.currentAssignmentOf(member));
        };
    }
}
