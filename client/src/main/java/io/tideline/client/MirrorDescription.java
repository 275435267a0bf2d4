package io.tideline.client;

import io.tideline.v1.DescribeMirrorResponse;
import io.tideline.v1.MirrorGroup;
import io.tideline.v1.MirrorPartitionStatus;
import io.tideline.v1.MirrorSummary;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** A mirror and its progress, as the brokers saw them at one moment. */
public final class MirrorDescription {
    /** The state of a partition. Later releases may add constants. */
    public enum State {
        COPYING,
        /** Going on would make the copy differ from the source. */
        STOPPED,
        PROMOTED,
        /** The partition has no leader, or its leader has not heard from the source. */
        UNKNOWN
    }

    /** The progress of one partition. */
    public static final class Partition {
        private final MirrorPartitionStatus status;

        private Partition(MirrorPartitionStatus status) {
            this.status = status;
        }

        public TopicPartition name() {
            return new TopicPartition(status.getTopic(), status.getPartition());
        }

        public State state() {
            return switch (status.getState()) {
                case STATE_COPYING -> State.COPYING;
                case STATE_STOPPED -> State.STOPPED;
                case STATE_PROMOTED -> State.PROMOTED;
                default -> State.UNKNOWN;
            };
        }

        /** Everything of the source below this offset is committed here. After promotion, it is where copying ended. */
        public long copiedOffset() {
            return status.getCopiedOffset();
        }

        /** The source's high watermark, as last heard. */
        public OptionalLong sourceOffset() {
            return status.hasSourceOffset() ? OptionalLong.of(status.getSourceOffset()) : OptionalLong.empty();
        }

        /** The offsets that only the source has. After promotion, they are writes that went to the wrong cluster. */
        public OptionalLong lagRecords() {
            return sourceOffset().stream()
                    .map(end -> Math.max(0, end - copiedOffset()))
                    .findAny();
        }

        /** How long ago the copy last had all that the source had. */
        public Optional<Duration> lagTime() {
            return status.hasLagMs() ? Optional.of(Duration.ofMillis(status.getLagMs())) : Optional.empty();
        }

        /** Why the partition has stopped, or makes no progress. */
        public Optional<String> problem() {
            return Optional.of(status.getProblem()).filter(text -> !text.isEmpty());
        }
    }

    private final DescribeMirrorResponse described;
    private final MirrorSummary summary;

    MirrorDescription(DescribeMirrorResponse described) {
        this.described = described;
        this.summary = described.getSummary();
    }

    static List<String> activeAmong(List<MirrorGroup> groups) {
        return groups.stream()
                .filter(MirrorGroup::getActiveAtSource)
                .map(MirrorGroup::getId)
                .toList();
    }

    public String name() {
        return summary.getName();
    }

    public String bootstrapServers() {
        return String.join(",", summary.getBootstrapList());
    }

    public String sourceClusterId() {
        return summary.getSourceClusterId();
    }

    /** The regular expression that chooses the topics, or an empty string for all. */
    public String topics() {
        return summary.getTopics();
    }

    public OptionalLong bytesPerSecond() {
        return summary.hasBytesPerSecond() ? OptionalLong.of(summary.getBytesPerSecond()) : OptionalLong.empty();
    }

    /** How many of its topics are not promoted yet. */
    public int mirroredTopics() {
        return summary.getMirroredTopics();
    }

    public int promotedTopics() {
        return summary.getPromotedTopics();
    }

    /** False until the controller has looked at the source and created a copy of each matching topic. */
    public boolean hasEveryTopic() {
        return described.getHasEveryTopic();
    }

    /** Ordered by topic, and then by number. */
    public List<Partition> partitions() {
        return described.getPartitionsList().stream().map(Partition::new).toList();
    }

    /** The groups that have offsets in its topics. */
    public List<String> groups() {
        return described.getGroupsList().stream().map(MirrorGroup::getId).toList();
    }

    /** Those of the groups that still have members at the source. */
    public List<String> activeGroups() {
        return activeAmong(described.getGroupsList());
    }

    /** A sentence for each thing that is wrong, as {@code tideline cluster health} words it. */
    public List<String> problems() {
        return List.copyOf(described.getProblemsList());
    }

    @Override
    public String toString() {
        return name() + " (from " + bootstrapServers() + ")";
    }
}
