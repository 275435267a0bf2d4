package io.tideline.it.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Maps;
import io.tideline.client.Header;
import io.tideline.client.ProducerRecord;
import io.tideline.it.fixture.TestTopic;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/** A record as text, whichever client wrote or read it. Key, value and header values may be null. */
record Note(String key, String value, Map<String, String> headers) {
    /** Each is unlike the others, and compresses well. Some have no key, and others no value. */
    static List<Note> numbered(String writer, int from, int to) {
        Map<String, String> headers = new LinkedHashMap<>();
        headers.put("writer", writer);
        headers.put("empty", "");
        headers.put("absent", null);
        return IntStream.range(from, to)
                .mapToObj(i -> new Note(
                        i % 5 == 1 ? null : "key " + i, i % 5 == 3 ? null : i + " flood and ebb".repeat(10), headers))
                .toList();
    }

    /** Partition 0, through Tideline's own client. */
    static List<Note> readOverGrpc(TestTopic topic) {
        return topic.read(0).stream()
                .map(record -> {
                    Map<String, String> headers = new LinkedHashMap<>();
                    record.headers().forEach(header -> headers.put(header.key(), text(header.value())));
                    return new Note(text(record.key()), text(record.value()), headers);
                })
                .toList();
    }

    static String text(byte[] bytes) {
        return bytes == null ? null : new String(bytes, UTF_8);
    }

    static byte[] bytes(String text) {
        return text == null ? null : text.getBytes(UTF_8);
    }

    String writer() {
        return headers.get("writer");
    }

    Note withoutNullHeaders() {
        return new Note(key, value, Maps.filterValues(headers, Objects::nonNull));
    }

    org.apache.kafka.clients.producer.ProducerRecord<String, String> forKafka(TestTopic topic) {
        var record = new org.apache.kafka.clients.producer.ProducerRecord<>(topic.name(), key, value);
        headers.forEach((name, text) -> record.headers().add(name, bytes(text)));
        return record;
    }

    ProducerRecord forGrpc(TestTopic topic) {
        return ProducerRecord.of(topic.name(), bytes(key), bytes(value))
                .withHeaders(headers.entrySet().stream()
                        .map(header -> new Header(header.getKey(), bytes(header.getValue())))
                        .toList());
    }
}
