package io.tideline.coordinator.transaction;

import io.tideline.coordinator.runtime.FieldReader;
import io.tideline.coordinator.runtime.FieldWriter;
import io.tideline.model.PartitionName;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * The records of the transaction log, in the format of Kafka's {@code TransactionLogKey} and
 * {@code TransactionLogValue}.
 */
public final class TransactionRecords {
    private static final int KEY_TYPE = 0;
    private static final int VERSION = 1;
    private static final int FIRST_FLEXIBLE = 1;
    private static final int PREVIOUS_ID_TAG = 0;
    private static final int NEXT_ID_TAG = 1;
    private static final int PROTOCOL_TAG = 2;
    private static final long NONE = -1;
    private static final List<TransactionState> PHASES = List.of(
            TransactionState.EMPTY,
            TransactionState.OPEN,
            TransactionState.COMMITTING,
            TransactionState.ABORTING,
            TransactionState.COMMITTED,
            TransactionState.ABORTED);

    private TransactionRecords() {}

    /**
     * @throws RuntimeException if the bytes are not a key of the transaction log
     */
    public static String idIn(ByteBuffer key) {
        FieldReader in = FieldReader.plain(key);
        if (in.version() != KEY_TYPE) {
            throw new IllegalArgumentException("a key has the unknown type " + in.version());
        }
        return in.string();
    }

    /**
     * @throws RuntimeException if the value is malformed, or of an unknown version
     */
    public static TransactionMetadata decode(String id, ByteBuffer value) {
        FieldReader in = FieldReader.value(value, VERSION, FIRST_FLEXIBLE);
        var stored = new ProducerEpoch(in.int64(), in.int16());
        int timeoutMs = in.int32();
        int state = in.int8();
        if (state < 0 || state >= PHASES.size()) {
            throw new IllegalArgumentException("a transaction has the unknown state " + state);
        }
        List<PartitionName> partitions = in.array(TransactionRecords::readTopic).stream()
                .flatMap(List::stream)
                .sorted(TransactionMetadata.PARTITION_ORDER)
                .toList();
        long updatedMs = in.int64();
        OptionalLong startedMs = unlessNone(in.int64());
        Map<Integer, FieldReader> tags = new HashMap<>();
        in.tags(tags::put);
        FieldReader protocol = tags.get(PROTOCOL_TAG);
        return new TransactionMetadata(
                id,
                new ProducerEpochs(stored, idAt(PREVIOUS_ID_TAG, tags), idAt(NEXT_ID_TAG, tags)),
                timeoutMs,
                PHASES.get(state),
                protocol != null && protocol.int16() >= 2 ? TransactionVersion.V2 : TransactionVersion.V1,
                partitions,
                startedMs,
                updatedMs);
    }

    static byte[] key(String id) {
        return FieldWriter.plain(KEY_TYPE).string(id).toBytes();
    }

    static byte[] encode(TransactionMetadata transaction) {
        ProducerEpochs epochs = transaction.epochs();
        Map<String, List<Integer>> topics = new LinkedHashMap<>();
        for (PartitionName name : transaction.partitions()) {
            topics.computeIfAbsent(name.topic(), topic -> new ArrayList<>()).add(name.partition());
        }
        // Defaults are written too. A decision is then no larger than the open transaction, and fits where that did.
        SortedMap<Integer, Consumer<FieldWriter>> tags = new TreeMap<>();
        tags.put(PREVIOUS_ID_TAG, out -> out.int64(epochs.previousId().orElse(NONE)));
        tags.put(NEXT_ID_TAG, out -> out.int64(epochs.nextId().orElse(NONE)));
        tags.put(PROTOCOL_TAG, out -> out.int16(transaction.protocol() == TransactionVersion.V2 ? 2 : 0));
        return FieldWriter.flexible(VERSION)
                .int64(epochs.stored().producerId())
                .int16(epochs.stored().epoch())
                .int32(transaction.timeoutMs())
                .int8(PHASES.indexOf(transaction.state()))
                .array(
                        transaction.state() == TransactionState.EMPTY ? null : topics.entrySet(),
                        (out, topic) -> out.string(topic.getKey())
                                .array(topic.getValue(), FieldWriter::int32)
                                .noTags())
                .int64(transaction.updatedMs())
                .int64(transaction.startedMs().orElse(NONE))
                .tags(tags)
                .toBytes();
    }

    private static List<PartitionName> readTopic(FieldReader in) {
        String topic = in.string();
        List<PartitionName> partitions = in.array(item -> new PartitionName(topic, item.int32()));
        in.skipTags();
        return partitions;
    }

    private static OptionalLong idAt(int tag, Map<Integer, FieldReader> tags) {
        FieldReader field = tags.get(tag);
        return unlessNone(field == null ? NONE : field.int64());
    }

    private static OptionalLong unlessNone(long value) {
        return value == NONE ? OptionalLong.empty() : OptionalLong.of(value);
    }
}
