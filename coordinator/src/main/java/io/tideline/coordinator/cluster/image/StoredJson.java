package io.tideline.coordinator.cluster.image;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.tideline.replication.state.FeatureLevel;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** A znode's value: a JSON object stamped with the format version. Absent and empty fields are left out. */
final class StoredJson {
    /** The format of the cluster node is the feature level, so that a broker which lacks that level cannot read it. */
    private static final int NEWEST_FORMAT = FeatureLevel.LATEST.number();

    private final JsonObject json;

    private StoredJson(JsonObject json) {
        this.json = json;
    }

    static StoredJson create() {
        return create(1);
    }

    static StoredJson create(int format) {
        return new StoredJson(new JsonObject()).put("format", format);
    }

    static StoredJson parse(String text) {
        StoredJson parsed = new StoredJson(JsonParser.parseString(text).getAsJsonObject());
        if (parsed.integer("format") > NEWEST_FORMAT) {
            throw new IllegalArgumentException(
                    "it has format %d, and this version of Tideline reads up to %d. Upgrade this broker"
                            .formatted(parsed.integer("format"), NEWEST_FORMAT));
        }
        return parsed;
    }

    StoredJson put(String field, long value) {
        json.addProperty(field, value);
        return this;
    }

    StoredJson put(String field, String value) {
        json.addProperty(field, value);
        return this;
    }

    StoredJson put(String field, Optional<String> value) {
        return value.isPresent() ? put(field, value.get()) : this;
    }

    StoredJson put(String field, boolean value) {
        if (value) {
            json.addProperty(field, true);
        }
        return this;
    }

    StoredJson put(String field, OptionalInt value) {
        return value.isPresent() ? put(field, value.getAsInt()) : this;
    }

    StoredJson put(String field, OptionalLong value) {
        return value.isPresent() ? put(field, value.getAsLong()) : this;
    }

    StoredJson put(String field, Collection<? extends Number> values) {
        if (!values.isEmpty()) {
            JsonArray array = new JsonArray();
            values.forEach(array::add);
            json.add(field, array);
        }
        return this;
    }

    StoredJson put(String field, Map<String, String> values) {
        if (!values.isEmpty()) {
            JsonObject object = new JsonObject();
            new TreeMap<>(values).forEach(object::addProperty);
            json.add(field, object);
        }
        return this;
    }

    StoredJson putStrings(String field, Collection<String> strings) {
        if (!strings.isEmpty()) {
            JsonArray array = new JsonArray();
            strings.forEach(array::add);
            json.add(field, array);
        }
        return this;
    }

    List<String> strings(String field) {
        return json.has(field)
                ? json.getAsJsonArray(field).asList().stream()
                        .map(JsonElement::getAsString)
                        .toList()
                : List.of();
    }

    int integer(String field) {
        return required(field).getAsInt();
    }

    long number(String field) {
        return required(field).getAsLong();
    }

    String text(String field) {
        return required(field).getAsString();
    }

    Optional<String> optionalText(String field) {
        return json.has(field) ? Optional.of(text(field)) : Optional.empty();
    }

    boolean flag(String field) {
        return json.has(field) && json.get(field).getAsBoolean();
    }

    OptionalInt optionalInteger(String field) {
        return json.has(field) ? OptionalInt.of(integer(field)) : OptionalInt.empty();
    }

    OptionalLong optionalNumber(String field) {
        return json.has(field) ? OptionalLong.of(number(field)) : OptionalLong.empty();
    }

    List<Integer> integers(String field) {
        return json.has(field)
                ? json.getAsJsonArray(field).asList().stream()
                        .map(JsonElement::getAsInt)
                        .toList()
                : List.of();
    }

    Set<Long> numbers(String field) {
        Set<Long> numbers = new TreeSet<>();
        if (json.has(field)) {
            json.getAsJsonArray(field).forEach(number -> numbers.add(number.getAsLong()));
        }
        return Collections.unmodifiableSet(numbers);
    }

    Map<String, String> texts(String field) {
        Map<String, String> texts = new TreeMap<>();
        if (json.has(field)) {
            json.getAsJsonObject(field).asMap().forEach((key, value) -> texts.put(key, value.getAsString()));
        }
        return texts;
    }

    @Override
    public String toString() {
        return json.toString();
    }

    private JsonElement required(String field) {
        JsonElement value = json.get(field);
        if (value == null) {
            throw new IllegalArgumentException("it lacks the field '" + field + "'");
        }
        return value;
    }
}
