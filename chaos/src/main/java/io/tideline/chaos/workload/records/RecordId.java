package io.tideline.chaos.workload.records;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A record's id, and as text its value: {@code p1-2-345} is producer 1's record 345 for partition 2. */
record RecordId(int producer, int partition, long sequence) {
    static final int MAX_PRODUCERS = 100;

    private static final Pattern TEXT = Pattern.compile("p(\\d{1,2})-(\\d{1,2})-(\\d{1,12})");
    private static final int SEQUENCE_BITS = 40;
    private static final int PARTITION_BITS = 8;

    static Optional<RecordId> parse(String text) {
        Matcher id = TEXT.matcher(text);
        return id.matches()
                ? Optional.of(new RecordId(
                        Integer.parseInt(id.group(1)), Integer.parseInt(id.group(2)), Long.parseLong(id.group(3))))
                : Optional.empty();
    }

    static Optional<RecordId> ofValue(byte @Nullable [] value) {
        return value == null ? Optional.empty() : parse(new String(value, US_ASCII));
    }

    /** A number that is consecutive for one producer's consecutive records, so that sets of them are a few ranges. */
    long number() {
        return ((((long) producer << PARTITION_BITS) | partition) << SEQUENCE_BITS) | sequence;
    }

    /** The number by which a {@code RecordChecker} knows it. */
    long numberInPartition() {
        return sequence * MAX_PRODUCERS + producer;
    }

    @Override
    public String toString() {
        return "p" + producer + "-" + partition + "-" + sequence;
    }
}
