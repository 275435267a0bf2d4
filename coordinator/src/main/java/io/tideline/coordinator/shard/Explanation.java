package io.tideline.coordinator.shard;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A coordinator's record, decoded into named fields for people to read. */
public final class Explanation {
    private final Map<String, Object> fields = new LinkedHashMap<>();

    public static Explanation ofType(String type) {
        return new Explanation().with("type", type);
    }

    /** @param value text, a number, a boolean, or a list or map of those. Null leaves the field out */
    public Explanation with(String name, @Nullable Object value) {
        if (value != null) {
            fields.put(name, value);
        }
        return this;
    }

    /** Adds what a record's value says, or else that the record is a tombstone. */
    public <T> Explanation withValue(@Nullable T value, BiConsumer<Explanation, T> explain) {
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
