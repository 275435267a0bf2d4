package io.tideline.server.mirror.promote;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.model.PartitionName;
import io.tideline.replication.state.PartitionState;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.source.SourceOffsets;
import io.tideline.v1.MirrorPartitionStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/** The reasons why some of a mirror's topics cannot be promoted now without loss. Each check adds those that it finds. */
final class PromotionChecks {
    private final List<TopicImage> topics;
    private final List<String> obstacles = new ArrayList<>();
    private boolean lasting;

    /** @param topics those that are still being copied */
    PromotionChecks(List<TopicImage> topics) {
        this.topics = topics;
    }

    List<String> obstacles() {
        return obstacles;
    }

    /** Whether every obstacle may pass by itself. */
    boolean isWorthWaiting() {
        return !lasting;
    }

    List<PartitionName> partitions() {
        return topics.stream()
                .flatMap(topic -> IntStream.range(0, topic.partitions().size()).mapToObj(topic::partitionName))
                .toList();
    }

    void add(String obstacle) {
        obstacles.add(obstacle);
    }

    void addLasting(String obstacle) {
        obstacles.add(0, obstacle);
        lasting = true;
    }

    /** Checks that the source's topics are the ones that were copied, and have no partition or epoch that is unknown here. */
    void checkTopics(SourceMetadata source, MetadataImage view) {
        for (TopicImage topic : topics) {
            SourceMetadata.Topic there = source.topics().get(topic.name());
            if (there == null || !there.id().equals(topic.mirror().orElseThrow().sourceTopicId())) {
                addLasting(
                        "The source no longer has the topic that %s is a copy of. Promote it with --force, or delete it."
                                .formatted(topic.name()));
            } else if (there.partitions().size() != topic.partitions().size()) {
                add("%s has %d partitions at the source, and %d here."
                        .formatted(
                                topic.name(),
                                there.partitions().size(),
                                topic.partitions().size()));
            } else {
                for (PartitionName name : there.partitionNames()) {
                    checkState(name, view.partition(name), there.partitions().get(name.partition()));
                }
            }
        }
    }

    /** Checks that each of these topics of the source has a copy here, by whichever mirror. */
    void checkNoneLeftOut(List<SourceMetadata.Topic> selected, MetadataImage view) {
        for (SourceMetadata.Topic there : selected) {
            TopicImage here = view.topics().get(there.name());
            if (here == null) {
                add("The source's topic '%s' has no copy here yet.".formatted(there.name()));
            } else if (here.mirror().isEmpty()) {
                addLasting(
                        "The source's topic '%s' has no copy, because another topic has its name here. Delete that, or promote the others with --topics."
                                .formatted(there.name()));
            }
        }
    }

    /** Checks that nothing was written at the source between two readings, and that no transaction is open there. */
    void checkQuiet(Map<PartitionName, SourceOffsets> before, Map<PartitionName, SourceOffsets> after) {
        for (PartitionName name : partitions()) {
            SourceOffsets was = before.get(name);
            SourceOffsets is = after.get(name);
            if (was == null || is == null) {
                add("The source did not tell where %s ends.".formatted(name));
            } else if (is.highWatermark() != was.highWatermark()) {
                add("%s is still being written at the source: its end moved from offset %d to %d."
                        .formatted(name, was.highWatermark(), is.highWatermark()));
            } else if (is.lastStable() < is.highWatermark()) {
                add("%s has a transaction open at the source, since offset %d.".formatted(name, is.lastStable()));
            }
        }
    }

    /** Checks that all that the source has is committed here, and that no leader doubts its copy. */
    void checkCopied(Map<PartitionName, SourceOffsets> source, Map<PartitionName, MirrorPartitionStatus> progress) {
        for (PartitionName name : partitions()) {
            MirrorPartitionStatus status = progress.get(name);
            long end = Objects.requireNonNull(source.get(name)).highWatermark();
            if (status == null) {
                add("%s has no leader here that answers.".formatted(name));
            } else if (status.getCopiedOffset() != end) {
                add("%s is copied up to offset %d, and the source ends at %d. %s"
                        .formatted(name, status.getCopiedOffset(), end, status.getProblem())
                        .strip());
            } else if (!status.hasLagMs() || status.getLagMs() > 0 || status.getSourceOffset() != end) {
                // Equal ends prove nothing until the source has answered a fetch there, which checks the last epoch.
                add("%s has not been compared with the source's end yet. %s"
                        .formatted(name, status.getProblem())
                        .strip());
            }
        }
    }

    private void checkState(PartitionName name, PartitionState here, SourceMetadata.Partition there) {
        if (here.copy().stopReason().isPresent()) {
            addLasting("%s has stopped. %s"
                    .formatted(name, here.copy().stopReason().get()));
        } else if (here.leaderEpoch() <= there.leaderEpoch()) {
            add("%s has yet to take a leader epoch above the source's.".formatted(name));
        }
    }
}
