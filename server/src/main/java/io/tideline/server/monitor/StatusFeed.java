package io.tideline.server.monitor;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.internal.BrokerSurvey;
import io.tideline.internal.Service;
import io.tideline.internal.SurveyResponse;
import io.tideline.replication.state.PartitionState;
import io.tideline.server.status.ClusterHealthSummary;
import io.tideline.server.topic.InternalTopic;
import io.tideline.v1.MirrorPartitionStatus;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.function.Function;

/** The JSON that the status page draws. Only the page of the same release reads it, so its shape may change. */
final class StatusFeed {
    static final int MAX_ROWS = 100;

    /** A partition's health, with the worst first. */
    private enum Condition {
        OFFLINE,
        BELOW_MIN_ISR,
        UNDER_REPLICATED,
        MOVING,
        HEALTHY;

        static Condition of(PartitionState state) {
            if (state.leader().isEmpty()) {
                return OFFLINE;
            } else if (!state.hasEnoughInSync()) {
                return BELOW_MIN_ISR;
            } else if (state.isUnderReplicated()) {
                return UNDER_REPLICATED;
            }
            return state.reassignment().isPresent() ? MOVING : HEALTHY;
        }
    }

    /** @param complete whether the lag of every partition is known */
    private record GroupLag(ClusterSnapshot.Group group, long lag, boolean complete) {
        static GroupLag of(ClusterSnapshot.Group group) {
            List<OptionalLong> lags = group.byTopic().values().stream()
                    .flatMap(List::stream)
                    .map(ClusterSnapshot.Position::lag)
                    .toList();
            return new GroupLag(
                    group,
                    lags.stream().flatMapToLong(OptionalLong::stream).sum(),
                    lags.stream().allMatch(OptionalLong::isPresent));
        }
    }

    private final int self;
    private final ClusterSnapshot snapshot;
    private final SurveyResponse summary;
    private final List<ClusterSnapshot.Partition> partitions;
    private final List<GroupLag> groups;

    StatusFeed(int self, ClusterSnapshot snapshot) {
        this.self = self;
        this.snapshot = snapshot;
        this.summary = ClusterHealthSummary.of(snapshot.view());
        this.partitions = snapshot.partitions().stream()
                .sorted(Comparator.comparing((ClusterSnapshot.Partition partition) -> Condition.of(partition.state()))
                        .thenComparing(partition ->
                                InternalTopic.isInternal(partition.name().topic())))
                .toList();
        this.groups = snapshot.groups().stream()
                .map(GroupLag::of)
                .sorted(Comparator.comparingLong(GroupLag::lag).reversed())
                .toList();
    }

    /**
     * @param filter a substring of the names to list, ignoring case
     */
    String toJson(String filter) {
        JsonObject json = new JsonObject();
        json.addProperty("cluster", summary.getClusterId());
        json.addProperty("self", self);
        if (summary.hasControllerId()) {
            json.addProperty("controller", summary.getControllerId());
        }
        json.addProperty("topicCount", summary.getTopics());
        json.addProperty("partitionCount", summary.getPartitions());
        json.addProperty("offline", summary.getOffline().getCount());
        json.addProperty("belowMinIsr", summary.getBelowMinIsr().getCount());
        json.addProperty("underReplicated", summary.getUnderReplicated().getCount());
        json.addProperty("moving", summary.getMoving().getCount());
        json.addProperty("omittedGroups", snapshot.omittedGroups());
        json.add(
                "brokers",
                array(
                        summary.getBrokersList().stream()
                                .filter(broker -> broker.getService() != Service.RETIRED
                                        || broker.getReplicas() > 0
                                        || broker.getStatus() != BrokerSurvey.Status.DOWN)
                                .toList(),
                        this::broker));
        json.add(
                "partitions",
                firstRows(
                        partitions.stream()
                                .filter(partition -> matches(partition.name().toString(), filter))
                                .toList(),
                        StatusFeed::partition));
        json.add(
                "groups",
                firstRows(
                        groups.stream()
                                .filter(row -> matches(row.group().id(), filter)
                                        || row.group().byTopic().keySet().stream()
                                                .anyMatch(topic -> matches(topic, filter)))
                                .toList(),
                        StatusFeed::group));
        json.add(
                "mirrors",
                array(snapshot.view().mirrors().keySet().stream().sorted().toList(), this::mirror));
        return json.toString();
    }

    private JsonObject mirror(String name) {
        List<TopicImage> topics = snapshot.view().topicsOf(name);
        var lag = new MirrorLag(snapshot.statusesOf(name));
        JsonObject json = new JsonObject();
        json.addProperty("name", name);
        json.addProperty("topicCount", topics.size());
        json.addProperty(
                "copying", topics.stream().filter(TopicImage::isCopying).count());
        json.addProperty("lag", lag.records());
        json.addProperty("lagMs", lag.millis());
        json.addProperty("complete", lag.statuses().stream().allMatch(MirrorPartitionStatus::hasSourceOffset));
        json.add("problems", array(snapshot.problemsOf(name), JsonPrimitive::new));
        return json;
    }

    private JsonObject broker(BrokerSurvey broker) {
        JsonObject json = new JsonObject();
        json.addProperty("id", broker.getId());
        json.addProperty("status", words(broker.getStatus()));
        json.addProperty("service", words(broker.getService()));
        json.addProperty("address", broker.getAddress());
        json.addProperty("rack", broker.getRack());
        json.addProperty("leaders", broker.getLeaders());
        json.addProperty("replicas", broker.getReplicas());
        json.addProperty("inSync", broker.getInSync());
        snapshot.view()
                .registration(broker.getId())
                .map(registration -> registration.listeners().get(BrokerRegistration.HTTP_LISTENER))
                .ifPresent(address -> json.addProperty("http", address.toString()));
        snapshot.reportOf(broker.getId()).ifPresent(report -> {
            json.addProperty("zooKeeperTrouble", report.getZookeeperTrouble());
            json.addProperty("incidents", report.getIncidents());
            json.addProperty("uptimeMs", report.getUptimeMs());
            json.addProperty("bytesIn", report.getProducedBytes());
            json.addProperty("recordsIn", report.getProducedRecords());
            json.addProperty("bytesOut", report.getFetchedBytes());
        });
        return json;
    }

    private static JsonObject partition(ClusterSnapshot.Partition partition) {
        PartitionState state = partition.state();
        JsonObject json = new JsonObject();
        json.addProperty("name", partition.name().toString());
        json.addProperty("condition", words(Condition.of(state)));
        state.leader().ifPresent(leader -> json.addProperty("leader", leader));
        json.addProperty("epoch", state.leaderEpoch());
        partition.offsets().ifPresent(offsets -> {
            json.addProperty("highWatermark", offsets.getHighWatermark());
            json.addProperty("lastStable", offsets.getLastStableOffset());
        });
        json.add("replicas", array(state.replicas().stream().sorted().toList(), id -> {
            JsonObject replica = new JsonObject();
            replica.addProperty("id", id);
            replica.addProperty("inSync", state.isr().contains(id));
            partition
                    .offsets()
                    .map(offsets -> offsets.getEndOffsetsMap().get(id))
                    .ifPresent(end -> replica.addProperty("end", end));
            return replica;
        }));
        return json;
    }

    private static JsonObject group(GroupLag row) {
        JsonObject json = new JsonObject();
        json.addProperty("name", row.group().id());
        json.addProperty("members", row.group().members());
        json.addProperty("topicCount", row.group().byTopic().size());
        row.group().byTopic().keySet().stream().findFirst().ifPresent(topic -> json.addProperty("firstTopic", topic));
        json.addProperty("lag", row.lag());
        json.addProperty("complete", row.complete());
        return json;
    }

    private static <T> JsonObject firstRows(List<T> matching, Function<T, JsonObject> describe) {
        JsonObject json = new JsonObject();
        json.addProperty("matching", matching.size());
        json.add("rows", array(matching.subList(0, Math.min(MAX_ROWS, matching.size())), describe));
        return json;
    }

    private static <T> JsonArray array(List<T> items, Function<T, ? extends JsonElement> describe) {
        JsonArray array = new JsonArray(items.size());
        items.forEach(item -> array.add(describe.apply(item)));
        return array;
    }

    private static boolean matches(String name, String filter) {
        return name.toLowerCase(Locale.ROOT).contains(filter.toLowerCase(Locale.ROOT));
    }

    private static String words(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
