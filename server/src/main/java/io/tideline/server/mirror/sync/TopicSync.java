package io.tideline.server.mirror.sync;

import com.google.common.collect.Lists;
import io.tideline.coordinator.cluster.controller.CreateTopic;
import io.tideline.coordinator.cluster.controller.MirrorTopic;
import io.tideline.coordinator.cluster.controller.ReplicaLimit;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.model.ApiException;
import io.tideline.model.TopicId;
import io.tideline.replication.state.TopicMirror;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.source.SourceSettings;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The copying of a source's topics, their partition counts and their settings. It never deletes a topic. */
final class TopicSync {
    /** The controller's queue is bounded, and clients share it. */
    private static final int CHANGES_AT_ONCE = 100;

    private final String mirror;
    private final TopicSelection selection;
    private final SourceCluster source;
    private final MirrorTarget target;

    TopicSync(String mirror, TopicSelection selection, SourceCluster source, MirrorTarget target) {
        this.mirror = mirror;
        this.selection = selection;
        this.source = source;
        this.target = target;
    }

    Set<String> withoutCopy(SourceMetadata metadata) {
        return selection.among(metadata).stream()
                .map(SourceMetadata.Topic::name)
                .filter(name -> !target.view().topics().containsKey(name))
                .collect(Collectors.toSet());
    }

    /**
     * @param creatable the topics that may get a copy
     * @param allSettings false to look only at the topics that are new or have grown
     */
    CompletableFuture<Void> copy(
            SourceMetadata metadata, Set<String> creatable, boolean allSettings, Troubles troubles) {
        List<SourceMetadata.Topic> due = new ArrayList<>();
        for (SourceMetadata.Topic topic : selection.among(metadata)) {
            TopicImage here = target.view().topics().get(topic.name());
            if (here == null
                    ? creatable.contains(topic.name())
                    : isCopyOf(topic, here) && (allSettings || hasGrown(topic, here))) {
                due.add(topic);
            } else if (here != null
                    && here.mirror().filter(link -> link.name().equals(mirror)).isEmpty()) {
                troubles.add(
                        topic.name(),
                        "The source's topic '%s' is not copied, because a topic of that name exists here."
                                .formatted(topic.name()));
            }
        }
        if (due.isEmpty()) {
            return LoopFutures.done();
        }
        List<String> names = due.stream().map(SourceMetadata.Topic::name).toList();
        return target.futures()
                .<Map<String, SourceSettings>>call(reply -> source.topicSettings(names, reply))
                // Settings go by name. Only a topic that still has its id afterwards is sure to be the one that was
                // read.
                .thenCompose(settings -> target.futures().call(source::metadata).thenCompose(after -> {
                    due.removeIf(topic -> !Optional.ofNullable(after.topics().get(topic.name()))
                            .map(SourceMetadata.Topic::id)
                            .equals(Optional.of(topic.id())));
                    return apply(due, settings, troubles);
                }));
    }

    private CompletableFuture<Void> apply(
            List<SourceMetadata.Topic> topics, Map<String, SourceSettings> settings, Troubles troubles) {
        CompletableFuture<Void> previous = LoopFutures.done();
        for (List<SourceMetadata.Topic> some : Lists.partition(topics, CHANGES_AT_ONCE)) {
            previous = previous.thenCompose(done -> LoopFutures.all(some.stream()
                    .map(topic -> LoopFutures.reporting(
                            LoopFutures.done().thenCompose(start -> apply(topic, settings.get(topic.name()))),
                            failure -> troubles.add(
                                    topic.name(),
                                    "Topic '%s' does not follow the source. %s"
                                            .formatted(topic.name(), failure.getMessage()))))));
        }
        return previous;
    }

    private CompletableFuture<?> apply(SourceMetadata.Topic topic, @Nullable SourceSettings settings) {
        if (settings == null) {
            throw new ApiException(ErrorCode.UNAVAILABLE, "The source did not tell its settings.");
        }
        if (settings.equals(SourceSettings.DENIED)) {
            throw new ApiException(
                    ErrorCode.NOT_AUTHORIZED, "Allow the mirror's login DescribeConfigs on it at the source.");
        }
        CopiedSettings copied = target.settingsFor(settings);
        TopicImage here = target.view().topics().get(topic.name());
        if (here == null) {
            return createOrGrow(topic, copied);
        }
        if (!isCopyOf(topic, here)) {
            return LoopFutures.done();
        }
        return LoopFutures.all(Stream.concat(
                copied.changeOf(here).stream().map(change -> target.submit(() -> change)),
                hasGrown(topic, here) ? Stream.of(createOrGrow(topic, copied)) : Stream.empty()));
    }

    private CompletableFuture<MetadataImage> createOrGrow(SourceMetadata.Topic topic, CopiedSettings settings) {
        return target.submit(() -> new MirrorTopic(
                new CreateTopic(
                        topic.name(),
                        TopicId.random(target.random()),
                        topic.partitions().size(),
                        target.replicationFactorFor(topic),
                        List.of(),
                        settings.overrides(),
                        new ReplicaLimit(target.config().settings().get(ReplicaLimit.SETTING))),
                new TopicMirror(mirror, topic.id(), false)));
    }

    private boolean isCopyOf(SourceMetadata.Topic topic, TopicImage here) {
        return here.mirror().equals(Optional.of(new TopicMirror(mirror, topic.id(), false)));
    }

    private static boolean hasGrown(SourceMetadata.Topic topic, TopicImage here) {
        return topic.partitions().size() > here.partitions().size();
    }
}
