package io.tideline.coordinator.runtime;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A coordinator's record, decoded into named fields for people to read. */
public final class DecodedRecord {
    private final Map<String, Object> fields = new LinkedHashMap<>();

    public static DecodedRecord ofType(String type) {
        return new DecodedRecord().with("type", type);
    }

    /** @param value text, a number, a boolean, or a list or map of those. Null leaves the field out */
    public DecodedRecord with(String name, @Nullable Object value) {
        if (value != null) {
            fields.put(name, value);
        }
        return this;
    }

    /** Adds what a record's value says, or else that the record is a tombstone. */
    public <T> DecodedRecord withValue(@Nullable T value, BiConsumer<DecodedRecord, T> explain) {
        if (value == null) {
            return with("deleted", true);
        }
        explain.accept(this, value);
        return this;
    }

    public Map<String, Object> fields() {
        return Collections.unmodifiableMap(fields);
    }
}
