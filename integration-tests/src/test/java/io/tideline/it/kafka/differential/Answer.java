package io.tideline.it.kafka.differential;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;

/**
 * A response as lines like {@code topics[orders].partitions[0].errorCode = NONE}, without what no two clusters share:
 * ids, ports, paths, the clock and the wording of messages. Elements are named by their key, so order does not count.
 */
final class Answer {
    static final String PRESENT = "present";
    static final String WORDS = "some words";

    private static final Set<String> NOT_ON_THE_WIRE = Set.of("next", "prev", "_unknownTaggedFields");
    private static final List<String> PARTITION_LISTS = List.of("partitions", "partitionResponses", "partitionResult");
    private static final List<String> KEYS = List.of(
            "name",
            "key",
            "groupId",
            "transactionalId",
            "memberId",
            "topic",
            "resourceName",
            "topicId",
            "apiKey",
            "nodeId",
            "brokerId",
            "partitionIndex",
            "partition",
            "partitionId",
            "index");

    private final Map<String, String> lines = new LinkedHashMap<>();
    private final int firstPort;
    private final Function<Uuid, String> topicNames;

    private Answer(int firstPort, Function<Uuid, String> topicNames) {
        this.firstPort = firstPort;
        this.topicNames = topicNames;
    }

    static Map<String, String> linesOf(Message response, int firstPort, Function<Uuid, String> topicNames) {
        var answer = new Answer(firstPort, topicNames);
        fieldsOf(response).forEach((name, value) -> answer.add(name, name, value));
        return answer.lines;
    }

    private void add(String path, String field, Object value) {
        if (value instanceof MemoryRecords records) {
            addBatches(path, records);
        } else if (value instanceof Message message) {
            fieldsOf(message).forEach((name, inner) -> add(path + "." + name, name, inner));
        } else if (value instanceof Collection<?> list && list.stream().allMatch(Message.class::isInstance)) {
            lines.put(path, "[]");
            list.forEach(element -> addElement(path + "[" + keyOf(element) + "]", (Message) element));
        } else {
            lines.put(path, normalised(field, value));
        }
    }

    /** An entry that only gathers a topic's partitions may be split in two, or be empty, and mean the same. */
    private void addElement(String path, Message element) {
        Map<String, Object> fields = fieldsOf(element);
        Optional<Object> partitions = PARTITION_LISTS.stream()
                .map(fields::get)
                .filter(Objects::nonNull)
                .findFirst();
        boolean onlyGathers = partitions.isPresent() && !fields.containsKey("errorCode");
        if (onlyGathers && ((Collection<?>) partitions.get()).isEmpty()) {
            return;
        }
        String unique = path;
        while (!onlyGathers && lines.containsKey(unique)) {
            unique += "'";
        }
        lines.put(unique, PRESENT);
        add(unique, "", element);
        if (!"NONE".equals(lines.get(unique + ".errorCode"))) {
            // Beside an error Kafka has it null or empty, by the way that the error took. No client looks.
            lines.remove(unique + ".abortedTransactions");
        }
    }

    /** Only whole batches count: a client drops the part of one that Kafka may leave at the end. */
    private void addBatches(String path, MemoryRecords records) {
        lines.put(path, "[]");
        for (RecordBatch batch : records.batches()) {
            lines.put(path + "[" + batch.baseOffset() + "]", PRESENT);
            String at = path + "[" + batch.baseOffset() + "].";
            lines.put(at + "lastOffset", String.valueOf(batch.lastOffset()));
            lines.put(at + "leaderEpoch", String.valueOf(batch.partitionLeaderEpoch()));
            lines.put(at + "valid", String.valueOf(batch.isValid()));
            lines.put(at + "codec", batch.compressionType().toString());
            lines.put(at + "maxTimestamp", batch.timestampType() + " " + time(batch.maxTimestamp()));
            lines.put(at + "producer", batch.producerId() + "/" + batch.producerEpoch() + "/" + batch.baseSequence());
            lines.put(at + "bytes", String.valueOf(batch.sizeInBytes()));
            var contents = new StringBuilder();
            batch.forEach(record -> contents.append("%d at %s: %d+%d bytes; "
                    .formatted(record.offset(), time(record.timestamp()), record.keySize(), record.valueSize())));
            lines.put(at + "records", contents.toString());
        }
    }

    private String keyOf(Object element) {
        Map<String, Object> fields = fieldsOf(element);
        return KEYS.stream()
                .filter(key -> fields.get(key) != null && !fields.get(key).equals(""))
                .map(key -> normalised(key, fields.get(key)))
                .findFirst()
                .orElse("");
    }

    private String normalised(String field, Object value) {
        if (value instanceof Uuid id) {
            return id.equals(Uuid.ZERO_UUID) ? "no id" : topicNames.apply(id);
        }
        if (value instanceof byte[] bytes) {
            return Arrays.toString(bytes);
        }
        return switch (field) {
            case "errorCode", "partitionErrorCode", "topicConfigErrorCode" ->
                Errors.forCode((Short) value).name();
            case "apiKey" -> ApiKeys.forId((Short) value).name;
            case "errorMessage", "batchIndexErrorMessage", "documentation", "clusterId", "logDir" ->
                value == null || value.equals("") ? "nothing" : WORDS;
            case "port" -> (Integer) value > 0 ? "that of broker " + ((Integer) value - firstPort + 1) : "none";
            case "controllerId", "sessionId", "totalBytes", "usableBytes" ->
                ((Number) value).longValue() > 0 ? "positive" : value.toString();
            case "producerId" -> (Long) value >= 0 ? "an id" : value.toString();
            case "timestamp", "logAppendTimeMs", "lastTimestamp", "transactionStartTimeMs" -> time((Long) value);
            case "isrNodes" -> ((List<?>) value).stream().sorted().toList().toString();
            default -> String.valueOf(value);
        };
    }

    private static String time(long millis) {
        long now = System.currentTimeMillis();
        return millis <= now && millis > now - Duration.ofHours(1).toMillis() ? "just now" : String.valueOf(millis);
    }

    private static Map<String, Object> fieldsOf(Object message) {
        Map<String, Object> fields = new LinkedHashMap<>();
        for (Field field : message.getClass().getDeclaredFields()) {
            if (!Modifier.isStatic(field.getModifiers()) && !NOT_ON_THE_WIRE.contains(field.getName())) {
                field.setAccessible(true);
                try {
                    fields.put(field.getName(), field.get(message));
                } catch (IllegalAccessException e) {
                    throw new LinkageError("Cannot read " + field, e);
                }
            }
        }
        return fields;
    }
}
