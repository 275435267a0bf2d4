package io.tideline.coordinator.group.classic;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.tideline.coordinator.group.offsets.OffsetRecord;
import io.tideline.coordinator.group.offsets.OffsetStore;
import io.tideline.coordinator.group.offsets.StoredOffset;
import io.tideline.coordinator.runtime.CoordinatorRecord;
import io.tideline.coordinator.runtime.FieldReader;
import io.tideline.coordinator.runtime.ReplayedRecord;
import io.tideline.log.format.EndTxnMarker;
import io.tideline.model.PartitionName;
import io.tideline.record.BatchView;
import io.tideline.record.RecordCursor;
import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The {@code __consumer_offsets} that Apache Kafka wrote. */
class KafkaRecordsTest {
    private final Path samples = Prerequisites.shared("kafka-logs");
    private final OffsetStore store = new OffsetStore();
    private final List<GroupMetadataRecord> snapshots = new ArrayList<>();

    @Test
    void recordsAreReadAsKafkaMeantThemAndWrittenAgainByteForByte() throws IOException {
        ByteBuffer log = ByteBuffer.wrap(
                Files.readAllBytes(samples.resolve("clean/__consumer_offsets-0/00000000000000000000.log")));
        var batch = new BatchView();
        for (int at = 0; at < log.limit(); at += batch.sizeInBytes()) {
            read(batch.wrap(log, at));
        }

        var groups = new JsonObject();
        for (String group : store.groups()) {
            var offsets = new JsonObject();
            store.forEach(group, (partition, committed) -> offsets.add(partition.toString(), describe(committed)));
            groups.add(group, offsets);
        }
        JsonElement summary = JsonParser.parseString(Files.readString(samples.resolve("expected/summary.json")));
        assertThat(groups).isEqualTo(summary.getAsJsonObject().get("groups"));
        assertThat(snapshots.stream().flatMap(snapshot -> snapshot.members().stream()))
                .isNotEmpty()
                .allSatisfy(member -> {
                    assertThat(ConsumerFormat.topicsIn(member.metadata())).contains(Set.of("plain"));
                    assertThat(ConsumerFormat.partitionsIn(member.assignment()).orElseThrow())
                            .contains(new PartitionName("plain", 0));
                });
    }

    private void read(BatchView batch) {
        if (batch.isControl()) {
            store.onTransactionEnd(
                    batch.producerId(), EndTxnMarker.of(batch).orElseThrow().commit());
            return;
        }
        OptionalLong transaction = batch.isTransactional() ? OptionalLong.of(batch.producerId()) : OptionalLong.empty();
        for (RecordCursor record = RecordCursor.over(batch); record.next(); ) {
            read(new ReplayedRecord(record.offset(), record.timestamp(), record.key(), record.value(), transaction));
        }
    }

    private void read(ReplayedRecord entry) {
        FieldReader key = FieldReader.plain(entry.key());
        String group = key.string();
        if (OffsetRecord.hasKeyType(key.version())) {
            PartitionName partition = OffsetRecord.readPartition(key);
            store.apply(group, partition, entry);
            if (entry.value() != null) {
                assertSame(OffsetRecord.of(group, partition, OffsetRecord.readValue(entry.value())), entry);
            }
        } else if (key.version() == GroupMetadataRecord.KEY_TYPE && entry.value() != null) {
            GroupMetadataRecord snapshot = GroupMetadataRecord.read(entry.value());
            snapshots.add(snapshot);
            assertSame(snapshot.toChange(group, timeIn(entry.value())), entry);
        }
    }

    private static long timeIn(ByteBuffer snapshot) {
        FieldReader value = FieldReader.plain(snapshot);
        value.string();
        value.int32();
        value.nullableString();
        value.nullableString();
        return value.int64();
    }

    private static void assertSame(CoordinatorRecord ours, ReplayedRecord theirs) {
        assertThat(ByteBuffer.wrap(ours.key())).isEqualTo(theirs.key());
        assertThat(ByteBuffer.wrap(ours.value())).isEqualTo(theirs.value());
    }

    private static JsonObject describe(StoredOffset committed) {
        var json = new JsonObject();
        json.addProperty("leaderEpoch", committed.leaderEpoch().orElse(-1));
        json.addProperty("metadata", committed.metadata());
        json.addProperty("offset", committed.offset());
        return json;
    }
}
