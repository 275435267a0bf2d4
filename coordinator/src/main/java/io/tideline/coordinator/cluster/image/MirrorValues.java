package io.tideline.coordinator.cluster.image;

import io.tideline.coordinator.cluster.store.MetadataStore;
import io.tideline.model.Address;
import io.tideline.model.TopicId;
import io.tideline.replication.state.CopyState;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.TopicMirror;
import java.util.Optional;

/** The JSON format of a mirror's znode, and of the fields that it adds to those of topics and partitions. */
public final class MirrorValues {
    private MirrorValues() {}

    public static String of(MirrorDefinition mirror) {
        return StoredJson.create(FeatureLevel.V2.number())
                .putStrings(
                        "bootstrap",
                        mirror.bootstrap().stream().map(Address::toString).toList())
                .put("clientSettings", mirror.clientSettings())
                .put("sourceCluster", mirror.sourceClusterId())
                .put("topics", mirror.topics())
                .put("rate", mirror.bytesPerSecond())
                .put("promoted", mirror.promoted())
                .toString();
    }

    static MirrorDefinition toMirror(String name, MetadataStore.Node node) {
        StoredJson json = StoredJson.parse(node.value());
        return new MirrorDefinition(
                name,
                json.strings("bootstrap").stream().map(Address::parse).toList(),
                json.texts("clientSettings"),
                json.text("sourceCluster"),
                json.text("topics"),
                json.optionalNumber("rate"),
                json.flag("promoted"));
    }

    static StoredJson with(Optional<TopicMirror> mirror, StoredJson topic) {
        mirror.ifPresent(link -> topic.put("mirror", link.name())
                .put("sourceTopicId", link.sourceTopicId().toString())
                .put("promoted", link.promoted()));
        return topic;
    }

    static Optional<TopicMirror> toTopicMirror(StoredJson topic) {
        return topic.optionalText("mirror")
                .map(name -> new TopicMirror(name, TopicId.parse(topic.text("sourceTopicId")), topic.flag("promoted")));
    }

    static StoredJson with(CopyState copy, StoredJson partition) {
        if (copy.restartOffset() != 0) {
            partition.put("copyRestart", copy.restartOffset()).put("copySkipped", copy.skippedOffsets());
        }
        if (copy.completeAtMs() != 0) {
            partition.put("copyCompleteAt", copy.completeAtMs());
        }
        copy.end()
                .ifPresent(end -> partition
                        .put("copyEnd", end.offset())
                        .put("copyEndEpoch", end.leaderEpoch())
                        .put("copyOpenTransactions", end.openTransactions()));
        return partition.put("copyStopped", copy.stopReason());
    }

    static CopyState toCopyState(StoredJson partition) {
        var copy = new CopyState(
                partition.optionalNumber("copyRestart").orElse(0),
                partition.optionalNumber("copySkipped").orElse(0),
                partition.optionalNumber("copyCompleteAt").orElse(0),
                partition.optionalText("copyStopped"),
                Optional.empty());
        if (partition.optionalNumber("copyEnd").isPresent()) {
            return copy.ended(new CopyState.End(
                    partition.number("copyEnd"),
                    partition.integer("copyEndEpoch"),
                    partition.integer("copyOpenTransactions")));
        }
        return copy.equals(CopyState.NONE) ? CopyState.NONE : copy;
    }
}
