package io.tideline.coordinator.cluster.image;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import io.tideline.coordinator.access.EnumNames;
import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import io.tideline.model.Address;
import io.tideline.model.TopicId;
import io.tideline.replication.state.DataLoss;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.LogEnd;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.Reassignment;
import io.tideline.replication.state.TopicMirror;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** The JSON format of each znode in {@link ZnodePaths}. Fields are spelled out, so that no rename can change the format. */
public final class ZnodeValues {
    /** The value of a topic's own znode. Each partition has a znode of its own. */
    public record TopicDefinition(
            TopicId id, int partitions, Map<String, String> settings, Optional<TopicMirror> mirror) {}

    /** The value of the znode that holds one owner's live settings. */
    public record OwnedSettings(SettingsOwner owner, Map<String, String> values) {}

    private ZnodeValues() {}

    /** The value of a znode that matters only by existing. */
    public static String marker() {
        return StoredJson.create().toString();
    }

    public static String cluster(String clusterId, FeatureLevel level) {
        return StoredJson.create(level.number()).put("id", clusterId).toString();
    }

    static String toClusterId(Node node) {
        return StoredJson.parse(node.value()).text("id");
    }

    static FeatureLevel toLevel(Node node) {
        return FeatureLevel.of(StoredJson.parse(node.value()).integer("format"));
    }

    public static String lastBrokerEpoch(long epoch) {
        return StoredJson.create().put("last", epoch).toString();
    }

    static long toLastBrokerEpoch(Node node) {
        return StoredJson.parse(node.value()).number("last");
    }

    public static String controller(OptionalLong brokerEpoch) {
        return StoredJson.create().put("brokerEpoch", brokerEpoch).toString();
    }

    static ControllerRegistration toController(Node node) {
        return new ControllerRegistration(
                node.version(), StoredJson.parse(node.value()).optionalNumber("brokerEpoch"));
    }

    public static String of(Revision revision) {
        return with(revision, StoredJson.create()).toString();
    }

    private static StoredJson with(Revision revision, StoredJson json) {
        return json.put("number", revision.number())
                .putStrings(
                        "terms",
                        revision.terms().stream()
                                .map(term -> term.first() + ":" + term.id())
                                .toList())
                .put("recoveredAt", revision.recoveredAt());
    }

    static Revision toRevision(Node node) {
        StoredJson json = StoredJson.parse(node.value());
        return new Revision(
                json.number("number"),
                json.strings("terms").stream().map(ZnodeValues::toTerm).toList(),
                json.number("recoveredAt"));
    }

    private static Revision.Term toTerm(String text) {
        int colon = text.indexOf(':');
        return new Revision.Term(text.substring(colon + 1), Long.parseLong(text.substring(0, colon)));
    }

    public static String of(WaitingBroker broker) {
        StoredJson json = fieldsOf(broker.run()).put("cluster", broker.clusterId());
        broker.lostRevision().ifPresent(revision -> with(revision, json));
        return json.toString();
    }

    static WaitingBroker toWaiting(int broker, Node node) {
        StoredJson json = StoredJson.parse(node.value());
        return new WaitingBroker(
                toRegistration(broker, node),
                json.optionalText("cluster"),
                json.optionalNumber("number").isPresent() ? Optional.of(toRevision(node)) : Optional.empty());
    }

    public static String of(BrokerRegistration registration) {
        return fieldsOf(registration).toString();
    }

    private static StoredJson fieldsOf(BrokerRegistration registration) {

        return StoredJson.create()
                .put("epoch", registration.epoch())
                .put("incarnation", registration.incarnation())
                .put(
                        "maxLevel",
                        registration.maxLevel() == 1 ? OptionalInt.empty() : OptionalInt.of(registration.maxLevel()))
                .put("directory", registration.directoryId())
                .put("cleanEpoch", registration.cleanEpoch())
                .put("listeners", asText(registration.listeners()))
                .put("rack", registration.rack())
                .put("stopping", registration.stopping())
                .put("suspects", registration.suspects());
    }

    static BrokerRegistration toRegistration(int broker, Node node) {
        StoredJson json = StoredJson.parse(node.value());

        return new BrokerRegistration(
                broker,
                json.number("epoch"),
                json.text("incarnation"),
                json.optionalInteger("maxLevel").orElse(1),
                json.text("directory"),
                json.optionalNumber("cleanEpoch"),
                listenersIn(json),
                json.optionalText("rack"),
                json.flag("stopping"),
                json.numbers("suspects"));
    }

    public static String of(BrokerState member) {
        return StoredJson.create()
                .put("epoch", member.epoch())
                .put("incarnation", member.incarnation())
                .put("status", member.status().name().toLowerCase(Locale.ROOT))
                .putStrings("directories", new TreeSet<>(member.directories()))
                .put("listeners", asText(member.listeners()))
                .put("rack", member.rack())
                .toString();
    }

    static BrokerState toMember(int broker, Node node) {
        StoredJson json = StoredJson.parse(node.value());
        BrokerState.Status status =
                BrokerState.Status.valueOf(json.text("status").toUpperCase(Locale.ROOT));
        return new BrokerState(
                broker,
                json.number("epoch"),
                json.text("incarnation"),
                status,
                Set.copyOf(json.strings("directories")),
                listenersIn(json),
                json.optionalText("rack"));
    }

    private static Map<String, String> asText(Map<String, Address> listeners) {
        return Maps.transformValues(listeners, Address::toString);
    }

    private static Map<String, Address> listenersIn(StoredJson json) {
        return new TreeMap<>(Maps.transformValues(json.texts("listeners"), Address::parse));
    }

    public static String of(DecommissionState decommission) {
        return StoredJson.create()
                .put("as", decommission.name().toLowerCase(Locale.ROOT))
                .toString();
    }

    static DecommissionState toDecommissionState(Node node) {
        return DecommissionState.valueOf(
                StoredJson.parse(node.value()).text("as").toUpperCase(Locale.ROOT));
    }

    public static String of(TopicDefinition topic) {
        StoredJson json = StoredJson.create()
                .put("id", topic.id().toString())
                .put("partitions", topic.partitions())
                .put("settings", topic.settings());
        return MirrorValues.with(topic.mirror(), json).toString();
    }

    static TopicDefinition toTopic(Node node) {
        StoredJson json = StoredJson.parse(node.value());
        return new TopicDefinition(
                TopicId.parse(json.text("id")),
                json.integer("partitions"),
                Map.copyOf(json.texts("settings")),
                MirrorValues.toTopicMirror(json));
    }

    public static String of(OwnedSettings settings) {
        return StoredJson.create(FeatureLevel.V2.number())
                .put("type", EnumNames.of(settings.owner().type()))
                .put("name", settings.owner().name())
                .put("settings", settings.values())
                .toString();
    }

    static OwnedSettings toSettings(Node node) {
        StoredJson json = StoredJson.parse(node.value());
        var owner = new SettingsOwner(EnumNames.parse(SettingsOwner.Type.class, json.text("type")), json.text("name"));
        return new OwnedSettings(owner, Collections.unmodifiableMap(json.texts("settings")));
    }

    /** Encodes a partition's state without its version, which is that of the znode. */
    public static String of(PartitionState state) {
        Map<String, String> logEnds = new TreeMap<>();
        state.logEnds()
                .forEach((broker, end) ->
                        logEnds.put(broker.toString(), end.lastEpoch().orElse(-1) + ":" + end.endOffset()));
        Map<String, String> awaited = new TreeMap<>();
        state.awaitedDirectories()
                .forEach((broker, ids) -> awaited.put(broker.toString(), String.join(",", new TreeSet<>(ids))));
        StoredJson json = StoredJson.create()
                .put("replicas", state.replicas())
                .put("leader", state.leader())
                .put("leaderEpoch", state.leaderEpoch())
                .put("isr", state.isr())
                .put("electable", state.eligible())
                .put("doubtful", state.lastKnownEligible())
                .put("logEnds", logEnds)
                .put("awaitedDirectories", awaited)
                .put("minInSync", state.minInSync())
                .put("uncleanEpoch", state.uncleanEpoch())
                .put(
                        "unclearedLoss",
                        state.unclearedLoss().map(loss -> loss.name().toLowerCase(Locale.ROOT)))
                .put("released", state.released());
        state.reassignment()
                .ifPresent(reassignment -> json.put("movingFrom", reassignment.from())
                        .put("movingTo", reassignment.to())
                        .put("moveRate", reassignment.bytesPerSecond()));
        return MirrorValues.with(state.copy(), json).toString();
    }

    static PartitionState toPartition(Node node) {
        StoredJson json = StoredJson.parse(node.value());
        Map<Integer, LogEnd> logEnds = new TreeMap<>();
        json.texts("logEnds").forEach((broker, end) -> logEnds.put(Integer.valueOf(broker), toLogEnd(end)));
        Map<Integer, Set<String>> awaited = new TreeMap<>();
        json.texts("awaitedDirectories")
                .forEach((broker, ids) -> awaited.put(
                        Integer.valueOf(broker), Set.copyOf(Splitter.on(',').splitToList(ids))));
        return new PartitionState(
                node.version(),
                json.integers("replicas"),
                json.optionalInteger("leader"),
                json.integer("leaderEpoch"),
                Set.copyOf(json.integers("isr")),
                Set.copyOf(json.integers("electable")),
                Set.copyOf(json.integers("doubtful")),
                logEnds,
                awaited,
                json.integer("minInSync"),
                json.optionalInteger("uncleanEpoch"),
                json.optionalText("unclearedLoss").map(loss -> DataLoss.valueOf(loss.toUpperCase(Locale.ROOT))),
                toMove(json),
                Set.copyOf(json.integers("released")),
                MirrorValues.toCopyState(json));
    }

    private static Optional<Reassignment> toMove(StoredJson json) {
        List<Integer> to = json.integers("movingTo");
        return to.isEmpty()
                ? Optional.empty()
                : Optional.of(new Reassignment(json.integers("movingFrom"), to, json.optionalNumber("moveRate")));
    }

    private static LogEnd toLogEnd(String text) {
        int colon = text.indexOf(':');
        int epoch = Integer.parseInt(text.substring(0, colon));
        return new LogEnd(
                epoch < 0 ? OptionalInt.empty() : OptionalInt.of(epoch), Long.parseLong(text.substring(colon + 1)));
    }
}
