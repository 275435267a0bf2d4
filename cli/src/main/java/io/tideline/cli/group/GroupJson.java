package io.tideline.cli.group;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.tideline.client.GroupDescription;
import io.tideline.client.MemberDescription;
import io.tideline.client.TopicPartition;
import java.math.BigDecimal;
import java.util.List;
import java.util.function.Function;

/** The JSON output of the group commands. Scripts rely on the field names. An unknown value is null. */
final class GroupJson {
    private GroupJson() {}

    static JsonArray summaryOf(List<GroupDescription> groups) {
        return arrayOf(groups, group -> {
            JsonObject json = headOf(group);
            json.addProperty("members", group.memberCount());
            return json;
        });
    }

    static JsonObject of(GroupDescription group, List<Lag> lags) {
        JsonObject json = headOf(group);
        json.add("members", arrayOf(group.members(), GroupJson::ofMember));
        json.add("partitions", arrayOf(lags, GroupJson::ofLag));
        return json;
    }

    static JsonObject ofReset(String group, List<OffsetReset> moves, boolean executed) {
        JsonObject json = named(group);
        json.addProperty("executed", executed);
        json.add("partitions", arrayOf(moves, move -> {
            JsonObject partition = ofPartition(move.partition());
            partition.addProperty("offset", move.from());
            partition.addProperty("newOffset", move.to());
            return partition;
        }));
        return json;
    }

    static JsonObject named(String group) {
        var json = new JsonObject();
        json.addProperty("name", group);
        return json;
    }

    private static JsonObject headOf(GroupDescription group) {
        JsonObject json = named(group.name());
        json.addProperty("state", GroupText.nameOf(group.state()));
        json.addProperty("protocol", GroupText.nameOf(group.protocol()));
        return json;
    }

    private static JsonObject ofMember(MemberDescription member) {
        var json = new JsonObject();
        json.addProperty("id", member.id());
        json.addProperty("clientId", member.clientId());
        json.addProperty("host", member.host());
        json.add(
                "assignment",
                arrayOf(member.assignment().stream().sorted(Lag.ORDER).toList(), GroupJson::ofPartition));
        return json;
    }

    private static JsonObject ofLag(Lag lag) {
        JsonObject json = ofPartition(lag.partition());
        json.addProperty("offset", lag.offset());
        json.addProperty("endOffset", lag.end());
        json.addProperty("lag", lag.records());
        json.addProperty(
                "lagSeconds",
                lag.age() == null ? null : BigDecimal.valueOf(lag.age().toMillis(), 3));
        json.addProperty("member", lag.member() == null ? null : lag.member().id());
        return json;
    }

    private static JsonObject ofPartition(TopicPartition partition) {
        var json = new JsonObject();
        json.addProperty("topic", partition.topic());
        json.addProperty("partition", partition.partition());
        return json;
    }

    private static <T> JsonArray arrayOf(List<T> items, Function<T, JsonObject> toJson) {
        var array = new JsonArray();
        items.forEach(item -> array.add(toJson.apply(item)));
        return array;
    }
}
