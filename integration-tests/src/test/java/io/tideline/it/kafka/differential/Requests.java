package io.tideline.it.kafka.differential;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.lang.reflect.Field;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.record.internal.BaseRecords;

/** Turns JSON into Kafka's request classes. A topic id is written as the topic's name, or as {@code OF_NAME}. */
public record Requests(Function<String, Uuid> topicIds) {
    private static final Gson GSON = new Gson();

    /**
     * Lays changes over a template. A key changes the outermost field of that name, or else is added at the top. Each
     * object in a list is laid over the first in the template's list.
     */
    static JsonObject overlay(JsonObject template, JsonObject changes) {
        JsonObject result = template.deepCopy();
        changes.asMap().forEach((key, value) -> {
            JsonObject owner = ownerOf(key, result);
            JsonObject target = owner == null ? result : owner;
            JsonObject element = firstObjectIn(target.get(key));
            if (element != null && value instanceof JsonArray list) {
                var merged = new JsonArray();
                list.forEach(each -> merged.add(overlay(element, each.getAsJsonObject())));
                target.add(key, merged);
            } else {
                target.add(key, value);
            }
        });
        return result;
    }

    public ApiMessage build(ApiKeys api, JsonObject json) {
        ApiMessage request = api.messageType.newRequest();
        try {
            fill(request, json);
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(json + " is not a " + api.name + " request", e);
        }
        return request;
    }

    private static JsonObject ownerOf(String key, JsonObject object) {
        if (object.has(key)) {
            return object;
        }
        for (JsonElement field : object.asMap().values()) {
            JsonObject element = firstObjectIn(field);
            JsonObject owner = element == null ? null : ownerOf(key, element);
            if (owner != null) {
                return owner;
            }
        }
        return null;
    }

    private static JsonObject firstObjectIn(JsonElement field) {
        return field instanceof JsonArray list && !list.isEmpty() && list.get(0) instanceof JsonObject first
                ? first
                : null;
    }

    private Object fill(Object message, JsonObject json) throws ReflectiveOperationException {
        for (String name : json.keySet()) {
            Field field = message.getClass().getDeclaredField(name);
            field.setAccessible(true);
            field.set(message, json.get(name).isJsonNull() ? null : value(field, json));
        }
        return message;
    }

    private Object value(Field field, JsonObject owner) throws ReflectiveOperationException {
        JsonElement json = owner.get(field.getName());
        Class<?> type = field.getType();
        if (type == Uuid.class) {
            String topic = json.getAsString();
            return topicIds.apply(
                    topic.equals("OF_NAME")
                            ? owner.get(owner.has("name") ? "name" : "topic").getAsString()
                            : topic);
        }
        if (type == BaseRecords.class) {
            return Batches.build(json.getAsJsonArray());
        }
        return Collection.class.isAssignableFrom(type) ? collection(field, json.getAsJsonArray()) : single(type, json);
    }

    @SuppressWarnings("unchecked") // The elements are made from the collection's own type argument.
    private Collection<Object> collection(Field field, JsonArray json) throws ReflectiveOperationException {
        boolean plain = field.getType() == List.class;
        Type generic = plain ? field.getGenericType() : field.getType().getGenericSuperclass();
        Class<?> element = (Class<?>) ((ParameterizedType) generic).getActualTypeArguments()[0];
        Collection<Object> all = plain
                ? new ArrayList<>()
                : (Collection<Object>) field.getType().getConstructor().newInstance();
        for (JsonElement each : json) {
            all.add(single(element, each));
        }
        return all;
    }

    private Object single(Class<?> type, JsonElement json) throws ReflectiveOperationException {
        if (type == byte[].class && json.isJsonPrimitive()) {
            return json.getAsString().getBytes(UTF_8);
        }
        if (type == byte[].class && json.isJsonObject()) {
            return ConsumerPayloads.build(json.getAsJsonObject());
        }
        return Message.class.isAssignableFrom(type)
                ? fill(type.getConstructor().newInstance(), json.getAsJsonObject())
                : GSON.fromJson(json, type);
    }
}
