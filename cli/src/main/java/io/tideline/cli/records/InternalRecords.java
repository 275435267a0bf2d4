package io.tideline.cli.records;

import com.google.common.base.Strings;
import io.tideline.coordinator.group.classic.ClassicRecordFormatter;
import io.tideline.coordinator.group.consumer.ConsumerRecordFormatter;
import io.tideline.coordinator.group.offsets.OffsetRecord;
import io.tideline.coordinator.runtime.DecodedRecord;
import io.tideline.coordinator.runtime.FieldReader;
import io.tideline.coordinator.transaction.TransactionRecords;
import io.tideline.model.PartitionName;
import io.tideline.server.topic.InternalTopic;
import io.tideline.testkit.console.UsageException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The decoder of the coordinators' records for {@code log dump --decode}, which uses their own codecs. */
final class InternalRecords {
    private final BiFunction<ByteBuffer, @Nullable ByteBuffer, DecodedRecord> codec;

    private InternalRecords(BiFunction<ByteBuffer, @Nullable ByteBuffer, DecodedRecord> codec) {
        this.codec = codec;
    }

    static InternalRecords of(@Nullable PartitionName partition) {
        String topic = partition == null ? "" : partition.topic();
        if (topic.equals(InternalTopic.OFFSETS.topicName())) {
            return new InternalRecords(InternalRecords::ofGroups);
        }
        if (topic.equals(InternalTopic.TRANSACTIONS.topicName())) {
            return new InternalRecords(InternalRecords::ofTransactions);
        }
        throw new UsageException("--decode reads a partition of %s or %s, which it knows by its directory's name."
                .formatted(InternalTopic.OFFSETS.topicName(), InternalTopic.TRANSACTIONS.topicName()));
    }

    /** A record that cannot be understood gets an {@code error} field, since those after it may matter more. */
    Map<String, Object> fieldsOf(StoredRecord record) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("offset", record.offset());
        fields.put("time", Instant.ofEpochMilli(record.timestamp()).toString());
        try {
            ByteBuffer key = ByteBuffer.wrap(Objects.requireNonNull(record.key(), "it has no key"));
            fields.putAll(codec.apply(key, record.value() == null ? null : ByteBuffer.wrap(record.value()))
                    .fields());
        } catch (RuntimeException malformed) {
            fields.put("error", Objects.requireNonNullElse(malformed.getMessage(), "it ends too soon"));
        }
        return fields;
    }

    private static DecodedRecord ofGroups(ByteBuffer keyBytes, @Nullable ByteBuffer value) {
        FieldReader key = FieldReader.plain(keyBytes);
        if (OffsetRecord.hasKeyType(key.version())) {
            return ofOffset(key, value);
        }
        return ConsumerRecordFormatter.of(key, value)
                .or(() -> ClassicRecordFormatter.of(key, value))
                .orElseGet(() -> DecodedRecord.ofType("unknown").with("keyType", key.version()));
    }

    private static DecodedRecord ofOffset(FieldReader key, @Nullable ByteBuffer value) {
        DecodedRecord decoded = DecodedRecord.ofType("offset").with("group", key.string());
        PartitionName partition = OffsetRecord.readPartition(key);
        return decoded.with("topic", partition.topic())
                .with("partition", partition.partition())
                .withValue(
                        value == null ? null : OffsetRecord.readValue(value),
                        (out, committed) -> out.with("committed", committed.offset())
                                .with(
                                        "leaderEpoch",
                                        committed.leaderEpoch().stream()
                                                .boxed()
                                                .findAny()
                                                .orElse(null))
                                .with("metadata", Strings.emptyToNull(committed.metadata()))
                                .with("expires", timeOf(committed.expiresMs()))
                                .with("topicId", Objects.toString(committed.topicId(), null)));
    }

    private static DecodedRecord ofTransactions(ByteBuffer key, @Nullable ByteBuffer value) {
        String id = TransactionRecords.idIn(key);
        return DecodedRecord.ofType("transaction")
                .with("transactionalId", id)
                .withValue(
                        value == null ? null : TransactionRecords.decode(id, value),
                        (out, transaction) -> out.with(
                                        "producerId",
                                        transaction.epochs().stored().producerId())
                                .with(
                                        "producerEpoch",
                                        transaction.epochs().stored().epoch())
                                .with("state", transaction.state().name().toLowerCase(Locale.ROOT))
                                .with("timeoutMs", transaction.timeoutMs())
                                .with("started", timeOf(transaction.startedMs()))
                                .with(
                                        "partitions",
                                        transaction.partitions().stream()
                                                .map(PartitionName::toString)
                                                .toList()));
    }

    private static @Nullable String timeOf(OptionalLong millis) {
        return millis.isPresent() ? Instant.ofEpochMilli(millis.getAsLong()).toString() : null;
    }
}
