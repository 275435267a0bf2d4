package io.tideline.cli.mirror;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import io.tideline.client.MirrorComparison;
import io.tideline.client.MirrorDescription;
import io.tideline.client.MirrorPlan;
import io.tideline.client.MirrorPromotion;
import io.tideline.client.TopicPartition;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The output of the mirror commands for scripts, which rely on the field names. What is not known is null. */
final class MirrorJson {
    /** Gson escapes only the control characters below a space. */
    private static final Pattern UNSAFE = Pattern.compile("[\\p{Cc}\\p{Cf}]");

    private MirrorJson() {}

    /** Any client of the source can name a group. The name must reach a script unchanged, and not command a terminal. */
    static String text(JsonElement json) {
        return UNSAFE.matcher(json.toString())
                .replaceAll(found -> Matcher.quoteReplacement(
                        found.group().chars().mapToObj("\\u%04x"::formatted).collect(Collectors.joining())));
    }

    static JsonObject of(MirrorPlan plan) {
        var json = new JsonObject();
        json.addProperty("sourceClusterId", plan.sourceClusterId());
        json.add("topics", array(plan.topics(), MirrorJson::topic));
        json.add("groups", strings(plan.groups()));
        json.add("activeGroups", strings(plan.activeGroups()));
        json.addProperty("acls", plan.acls());
        json.addProperty("diskNeededBytes", orNull(plan.diskNeededBytes()));
        json.addProperty("diskFreeBytes", orNull(plan.diskFreeBytes()));
        json.add("warnings", strings(plan.warnings()));
        json.add("obstacles", strings(plan.obstacles()));
        return json;
    }

    static JsonObject of(MirrorDescription mirror) {
        var totals = new MirrorTotals(mirror.partitions());
        JsonObject json = summary(mirror);
        json.addProperty("lag", orNull(totals.lagRecords()));
        json.addProperty("lagMs", totals.lagTime().map(Duration::toMillis).orElse(null));
        json.addProperty("writtenAfterPromotion", totals.writtenAfterPromotion());
        json.add("activeGroups", strings(mirror.activeGroups()));
        json.add("problems", strings(mirror.problems()));
        json.add("partitions", array(mirror.partitions(), MirrorJson::progress));
        return json;
    }

    static JsonObject of(Verification verification) {
        var json = new JsonObject();
        json.addProperty("identical", verification.isIdentical());
        json.addProperty("complete", verification.gaps().isEmpty() && verification.unchecked() == 0);
        json.add("partitions", array(verification.partitions().entrySet(), MirrorJson::comparison));
        return json;
    }

    static JsonObject of(MirrorPromotion promotion) {
        var json = new JsonObject();
        json.add("promoted", strings(promotion.promoted()));
        json.add("obstacles", strings(promotion.obstacles()));
        json.add("warnings", strings(promotion.warnings()));
        return json;
    }

    static JsonArray listOf(List<MirrorDescription> mirrors) {
        return array(mirrors, MirrorJson::summary);
    }

    static JsonObject created(String name, List<String> warnings) {
        var json = new JsonObject();
        json.addProperty("name", name);
        json.add("warnings", strings(warnings));
        return json;
    }

    static JsonObject deleted(String name, List<String> readOnlyTopics) {
        var json = new JsonObject();
        json.addProperty("deleted", name);
        json.add("readOnlyTopics", strings(readOnlyTopics));
        return json;
    }

    private static JsonObject topic(MirrorPlan.Topic topic) {
        var json = new JsonObject();
        json.addProperty("name", topic.name());
        json.addProperty("partitions", topic.partitions());
        json.addProperty("replicationFactor", topic.replicationFactor());
        json.addProperty("records", topic.records());
        json.addProperty("bytes", orNull(topic.bytes()));
        return json;
    }

    private static JsonObject summary(MirrorDescription mirror) {
        var json = new JsonObject();
        json.addProperty("name", mirror.name());
        json.addProperty("from", mirror.bootstrapServers());
        json.addProperty("sourceClusterId", mirror.sourceClusterId());
        json.addProperty("topics", mirror.topics());
        json.addProperty("bytesPerSecond", orNull(mirror.bytesPerSecond()));
        json.addProperty("mirroredTopics", mirror.mirroredTopics());
        json.addProperty("promotedTopics", mirror.promotedTopics());
        return json;
    }

    private static JsonObject progress(MirrorDescription.Partition partition) {
        JsonObject json = named(partition.name());
        json.addProperty("state", partition.state().name().toLowerCase(Locale.ROOT));
        json.addProperty("copiedOffset", partition.copiedOffset());
        json.addProperty("sourceOffset", orNull(partition.sourceOffset()));
        json.addProperty("lagMs", partition.lagTime().map(Duration::toMillis).orElse(null));
        json.addProperty("problem", partition.problem().orElse(null));
        return json;
    }

    private static JsonObject comparison(Map.Entry<TopicPartition, MirrorComparison> compared) {
        JsonObject json = named(compared.getKey());
        json.addProperty("equal", compared.getValue().equalRecords());
        json.addProperty("removed", compared.getValue().removedRecords());
        json.addProperty("unchecked", compared.getValue().uncheckedRecords());
        json.addProperty("different", compared.getValue().differentRecords());
        json.add("differences", strings(compared.getValue().differences()));
        return json;
    }

    private static JsonObject named(TopicPartition partition) {
        var json = new JsonObject();
        json.addProperty("topic", partition.topic());
        json.addProperty("partition", partition.partition());
        return json;
    }

    private static JsonArray strings(List<String> texts) {
        return array(texts, JsonPrimitive::new);
    }

    private static <T> JsonArray array(Collection<T> items, Function<T, JsonElement> describe) {
        var array = new JsonArray();
        items.forEach(item -> array.add(describe.apply(item)));
        return array;
    }

    private static @Nullable Long orNull(OptionalLong value) {
        return value.isPresent() ? value.getAsLong() : null;
    }
}
