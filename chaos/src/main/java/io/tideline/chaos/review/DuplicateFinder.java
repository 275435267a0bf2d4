package io.tideline.chaos.review;

import static io.tideline.testkit.console.ProgressCounter.countOf;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.io.Closer;
import io.tideline.log.inspect.StoredLog;
import io.tideline.record.BatchView;
import io.tideline.record.RecordCursor;
import io.tideline.record.RecordHeader;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The search of one topic for records that have the same key, value and headers. Aborted records and tombstones do not
 * count. Hashes of the records are spread over files, each small enough to be compared in memory.
 *
 * <p>A producer's own retry keeps the record's timestamp and partition, comes in another batch, has no producer id,
 * and is near a fault. Any other repeat may be a resend by the application, but only if a fault came between the two
 * copies. A topic with one repeat that is neither repeats records on purpose, and then nothing is said of any.
 */
final class DuplicateFinder {
    private static final int RECORDS_PER_FILE = 200_000;
    private static final int MAX_FILES = 250;
    private static final int HASH_BYTES = 16;
    /** A record may wait this long in its producer. A timestamp further from any fault is one that the program chose. */
    private static final long RETRY_MS = 30_000;

    /** The times of the faults, in milliseconds since 1970. */
    interface FaultTimes {
        boolean anyBetween(long fromMs, long toMs);
    }

    /** @param doubt why duplicates cannot be told in this topic, or empty */
    record Result(long records, String doubt, List<ClientWarning> warnings) {}

    private record Copy(int partition, long offset, long batch, long timestamp, boolean idempotent) {
        void write(DataOutputStream out) throws IOException {
            out.writeInt(partition);
            out.writeLong(offset);
            out.writeLong(batch);
            out.writeLong(timestamp);
            out.writeBoolean(idempotent);
        }

        static Copy read(DataInputStream in) throws IOException {
            return new Copy(in.readInt(), in.readLong(), in.readLong(), in.readLong(), in.readBoolean());
        }
    }

    private final class Repeats {
        final List<String> examples = new ArrayList<>();
        long count;

        void add(Copy first, Copy second) {
            if (count++ < ClientWarning.MAX_EXAMPLES) {
                examples.add("%s-%d at offset %d, and %s-%d at offset %d"
                        .formatted(topic, first.partition, first.offset, topic, second.partition, second.offset));
            }
        }
    }

    private final String topic;
    private final FaultTimes faults;
    private final Repeats retried = new Repeats();
    private final Repeats resent = new Repeats();
    private long records;
    private long contents;
    private long repeatedContents;
    private boolean onPurpose;

    DuplicateFinder(String topic, FaultTimes faults) {
        this.topic = topic;
        this.faults = faults;
    }

    /** @param scratch a directory for files that are gone again when this returns */
    Result search(List<StoredLog> partitions, Path scratch) throws IOException {
        for (StoredLog log : partitions) {
            log.forEachCommittedBatch((file, position, batch) -> records += batch.recordCount());
        }
        if (records >= (long) RECORDS_PER_FILE * MAX_FILES) {
            return new Result(records, "it has too many records to compare", List.of());
        }
        List<Path> files = new ArrayList<>();
        try {
            for (int i = 0; i <= records / RECORDS_PER_FILE; i++) {
                files.add(Files.createTempFile(scratch, "hashes", ".tmp"));
            }
            long[] counts = spread(partitions, files);
            for (int i = 0; i < files.size(); i++) {
                compare(files.get(i), counts[i]);
            }
        } finally {
            for (Path file : files) {
                Files.delete(file);
            }
        }
        // Where most records have twins, as heartbeats do, a fault between two of them says nothing.
        if (onPurpose || (resent.count > 0 && repeatedContents * 2 > contents)) {
            return new Result(records, "it has equal records that no fault explains", List.of());
        }
        return new Result(records, "", warnings());
    }

    private long[] spread(List<StoredLog> partitions, List<Path> files) throws IOException {
        long[] counts = new long[files.size()];
        try (var closer = Closer.create()) {
            List<DataOutputStream> outs = new ArrayList<>();
            for (Path file : files) {
                outs.add(closer.register(new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(file)))));
            }
            for (int i = 0; i < partitions.size(); i++) {
                int partition = i;
                partitions.get(i).forEachCommittedBatch((file, at, batch) -> spread(partition, batch, outs, counts));
            }
        }
        return counts;
    }

    private static void spread(int partition, BatchView batch, List<DataOutputStream> outs, long[] counts)
            throws IOException {
        for (RecordCursor record = RecordCursor.over(batch); record.next(); ) {
            if (record.hasValue()) {
                HashCode hash = hashOf(record);
                int index = Math.floorMod(hash.asLong(), outs.size());
                outs.get(index).write(hash.asBytes());
                new Copy(partition, record.offset(), batch.baseOffset(), record.timestamp(), batch.hasProducer())
                        .write(outs.get(index));
                counts[index]++;
            }
        }
    }

    private void compare(Path file, long count) throws IOException {
        Map<HashCode, Copy> latest = new HashMap<>();
        Set<HashCode> repeated = new HashSet<>();
        try (var in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
            for (long i = 0; i < count; i++) {
                HashCode hash = HashCode.fromBytes(in.readNBytes(HASH_BYTES));
                Copy copy = Copy.read(in);
                Copy before = latest.put(hash, copy);
                if (before != null) {
                    repeated.add(hash);
                    classify(before, copy);
                }
            }
        }
        contents += latest.size();
        repeatedContents += repeated.size();
    }

    private void classify(Copy first, Copy second) {
        boolean samePartition = first.partition == second.partition;
        boolean sameTime = first.timestamp == second.timestamp;
        if (samePartition ? first.batch == second.batch : sameTime) {
            onPurpose = true;
        } else if (sameTime
                && !first.idempotent
                && !second.idempotent
                && faults.anyBetween(first.timestamp - RETRY_MS, first.timestamp + RETRY_MS)) {
            retried.add(first, second);
        } else if (faults.anyBetween(
                Math.min(first.timestamp, second.timestamp), Math.max(first.timestamp, second.timestamp))) {
            resent.add(first, second);
        } else {
            onPurpose = true;
        }
    }

    private List<ClientWarning> warnings() {
        List<ClientWarning> warnings = new ArrayList<>();
        if (retried.count > 0) {
            warnings.add(new ClientWarning(
                    "stored-twice",
                    topic,
                    retried.count,
                    ("Topic %s has %s stored again, with the same key, value, headers and timestamp. A producer"
                                    + " without idempotence does that when it retries. Set enable.idempotence=true.")
                            .formatted(topic, countOf(retried.count, "record")),
                    retried.examples));
        }
        if (resent.count > 0) {
            warnings.add(new ClientWarning(
                    "maybe-sent-twice",
                    topic,
                    resent.count,
                    ("Topic %s has %s with the key, value and headers of an earlier one, each time across a fault."
                                    + " Unless that was meant, the program sent them again after an error or a"
                                    + " rebalance. Leave retries to an idempotent producer, or use transactions.")
                            .formatted(topic, countOf(resent.count, "record")),
                    resent.examples));
        }
        return warnings;
    }

    private static HashCode hashOf(RecordCursor record) {
        Hasher hasher = Hashing.murmur3_128().newHasher();
        put(hasher, record.key());
        put(hasher, record.value());
        for (RecordHeader header : record.headers()) {
            put(hasher, header.key());
            put(hasher, header.value());
        }
        return hasher.hash();
    }

    private static void put(Hasher hasher, @Nullable ByteBuffer field) {
        hasher.putInt(field == null ? -1 : field.remaining());
        if (field != null) {
            hasher.putBytes(field.duplicate());
        }
    }
}
