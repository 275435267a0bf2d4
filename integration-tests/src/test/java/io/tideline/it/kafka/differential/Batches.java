package io.tideline.it.kafka.differential;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;

/**
 * Builds record batches, good and bad, with Kafka's encoder. A batch is described by:
 *
 * <ul>
 *   <li>{@code count}, {@code codec}, {@code format}, {@code valueBytes}, {@code keyless}, and {@code time} of the
 *       first record, the others following a millisecond apart;
 *   <li>any field of {@link #HEADER}, or {@code at}, a map from position to byte, to overwrite;
 *   <li>{@code resize}, bytes to add or cut within the batch, and {@code spill}, the same behind its back.
 * </ul>
 *
 * The checksum is made right afterwards, unless {@code crc} is given.
 */
final class Batches {
    private record Field(int position, int bytes) {}

    private static final Map<String, Field> HEADER = Map.ofEntries(
            Map.entry("baseOffset", new Field(0, 8)),
            Map.entry("length", new Field(8, 4)),
            Map.entry("leaderEpoch", new Field(12, 4)),
            Map.entry("magic", new Field(16, 1)),
            Map.entry("crc", new Field(17, 4)),
            Map.entry("attributes", new Field(21, 2)),
            Map.entry("lastOffsetDelta", new Field(23, 4)),
            Map.entry("baseTimestamp", new Field(27, 8)),
            Map.entry("maxTimestamp", new Field(35, 8)),
            Map.entry("producerId", new Field(43, 8)),
            Map.entry("epoch", new Field(51, 2)),
            Map.entry("sequence", new Field(53, 4)),
            Map.entry("recordCount", new Field(57, 4)));
    private static final Set<String> OPTIONS =
            Set.of("count", "codec", "format", "valueBytes", "keyless", "time", "at", "resize", "spill");
    private static final int LENGTH_COUNTS_FROM = 12;
    private static final int CRC_COVERS_FROM = 21;

    private Batches() {}

    static MemoryRecords build(JsonArray batches) {
        var all = new ByteArrayOutputStream();
        batches.forEach(batch -> all.writeBytes(damaged(batch.getAsJsonObject())));
        return MemoryRecords.readableRecords(ByteBuffer.wrap(all.toByteArray()));
    }

    private static byte[] damaged(JsonObject spec) {
        byte[] good = good(spec);
        byte[] batch = Arrays.copyOf(good, good.length + (int) number(spec, "resize", 0));
        put(batch, HEADER.get("length"), batch.length - LENGTH_COUNTS_FROM);
        for (Map.Entry<String, JsonElement> entry : spec.entrySet()) {
            if (HEADER.containsKey(entry.getKey())) {
                put(batch, HEADER.get(entry.getKey()), entry.getValue().getAsLong());
            } else if (!OPTIONS.contains(entry.getKey())) {
                throw new IllegalArgumentException("A batch has no " + entry.getKey());
            }
        }
        if (spec.has("at")) {
            spec.getAsJsonObject("at")
                    .asMap()
                    .forEach((position, value) -> batch[Integer.parseInt(position)] = (byte) value.getAsInt());
        }
        if (!spec.has("crc") && !spec.has("format")) {
            var crc = new CRC32C();
            crc.update(batch, CRC_COVERS_FROM, batch.length - CRC_COVERS_FROM);
            put(batch, HEADER.get("crc"), crc.getValue());
        }
        return Arrays.copyOf(batch, batch.length + (int) number(spec, "spill", 0));
    }

    private static byte[] good(JsonObject spec) {
        SimpleRecord[] records = IntStream.range(0, (int) number(spec, "count", 1))
                .mapToObj(i -> new SimpleRecord(
                        number(spec, "time", 1_000) + i,
                        spec.has("keyless") ? null : ("k" + i).getBytes(UTF_8),
                        "v".repeat((int) number(spec, "valueBytes", 5)).getBytes(UTF_8)))
                .toArray(SimpleRecord[]::new);
        Compression codec = Compression.of(spec.has("codec") ? spec.get("codec").getAsString() : "none")
                .build();
        ByteBuffer buffer = MemoryRecords.withRecords((byte) number(spec, "format", 2), codec, records)
                .buffer();
        byte[] bytes = new byte[buffer.remaining()];
        buffer.get(bytes);
        return bytes;
    }

    private static void put(byte[] batch, Field field, long value) {
        byte[] bigEndian = ByteBuffer.allocate(Long.BYTES).putLong(value).array();
        System.arraycopy(bigEndian, Long.BYTES - field.bytes(), batch, field.position(), field.bytes());
    }

    private static long number(JsonObject spec, String name, long otherwise) {
        return spec.has(name) ? spec.get(name).getAsLong() : otherwise;
    }
}
