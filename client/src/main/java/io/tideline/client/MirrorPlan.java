package io.tideline.client;

import io.tideline.v1.MirrorGroup;
import io.tideline.v1.PlanMirrorResponse;
import java.util.List;
import java.util.OptionalLong;

/** What a mirror would copy, as the source was at one moment. */
public final class MirrorPlan {
    /** A topic of the source. */
    public static final class Topic {
        private final PlanMirrorResponse.Topic topic;

        private Topic(PlanMirrorResponse.Topic topic) {
            this.topic = topic;
        }

        public String name() {
            return topic.getName();
        }

        public int partitions() {
            return topic.getPartitions();
        }

        /** That of the copy. */
        public int replicationFactor() {
            return topic.getReplicationFactor();
        }

        /** It counts offsets, so it includes transaction markers and records that compaction has removed. */
        public long records() {
            return topic.getRecords();
        }

        /** The size of one replica of each partition. Empty if the source does not tell. */
        public OptionalLong bytes() {
            return topic.hasBytes() ? OptionalLong.of(topic.getBytes()) : OptionalLong.empty();
        }
    }

    private final PlanMirrorResponse plan;

    MirrorPlan(PlanMirrorResponse plan) {
        this.plan = plan;
    }

    public String sourceClusterId() {
        return plan.getSourceClusterId();
    }

    public List<Topic> topics() {
        return plan.getTopicsList().stream().map(Topic::new).toList();
    }

    /** The groups that have offsets in those topics. */
    public List<String> groups() {
        return plan.getGroupsList().stream().map(MirrorGroup::getId).toList();
    }

    /** Those of the groups that have members. */
    public List<String> activeGroups() {
        return MirrorDescription.activeAmong(plan.getGroupsList());
    }

    public int acls() {
        return plan.getAcls();
    }

    /** For all replicas together. Empty if the source does not tell. */
    public OptionalLong diskNeededBytes() {
        return plan.hasDiskNeededBytes() ? OptionalLong.of(plan.getDiskNeededBytes()) : OptionalLong.empty();
    }

    public OptionalLong diskFreeBytes() {
        return plan.hasDiskFreeBytes() ? OptionalLong.of(plan.getDiskFreeBytes()) : OptionalLong.empty();
    }

    /** A sentence for each reason why the mirror cannot be created. */
    public List<String> obstacles() {
        return List.copyOf(plan.getObstaclesList());
    }

    /** A sentence for each thing that would not carry over. */
    public List<String> warnings() {
        return List.copyOf(plan.getWarningsList());
    }
}
