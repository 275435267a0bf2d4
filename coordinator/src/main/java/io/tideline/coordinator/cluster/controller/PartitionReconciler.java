package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.image.ZnodeValues;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.model.PartitionName;
import io.tideline.replication.state.PartitionState;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** One pass of the controller over every partition, which collects the partition states that must be written. */
final class PartitionReconciler {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionReconciler.class);
    /** A broker failure changes thousands of partitions, and the failover should not wait for logging. */
    private static final int CHANGES_TO_LOG = 20;

    /** A partition's next state, and its serialized form. */
    private record NextState(PartitionState state, String value) {}

    private final MetadataImage view;
    private final Map<PartitionName, PendingAlterPartition> proposals;
    private final boolean returnLeaders;
    private final BrokerAvailabilities availabilities;
    private final List<StoreWrite> writes = new ArrayList<>();
    private boolean hasLeadersToReturn;

    /** @param returnLeaders whether to give partitions back to their preferred replicas in this pass */
    PartitionReconciler(
            MetadataImage view, Map<PartitionName, PendingAlterPartition> proposals, boolean returnLeaders) {
        this.view = view;
        this.proposals = proposals;
        this.returnLeaders = returnLeaders;
        this.availabilities = new BrokerAvailabilities(view);
    }

    List<StoreWrite> run(int defaultMinInSync) {
        for (TopicImage topic : view.topics().values()) {
            visit(topic, TopicSettings.minInSync(topic.settings(), defaultMinInSync));
        }
        if (writes.size() > CHANGES_TO_LOG) {
            LOG.info("{} more partitions change with these", writes.size() - CHANGES_TO_LOG);
        }
        return writes;
    }

    /** Whether the pass left a partition with another leader though its preferred one is ready. */
    boolean hasLeadersToReturn() {
        return hasLeadersToReturn;
    }

    /** Without a request only the state matters, so partitions that share a state object share the decision too. */
    private void visit(TopicImage topic, int minInSync) {
        IdentityHashMap<PartitionState, Optional<NextState>> decided = new IdentityHashMap<>();
        for (int partition = 0; partition < topic.partitions().size(); partition++) {
            PartitionState state = topic.partitions().get(partition);
            PendingAlterPartition proposed = currentProposal(topic, partition);
            Optional<NextState> next = proposed == null
                    ? decided.computeIfAbsent(state, same -> decide(same, null, minInSync))
                    : decide(state, proposed, minInSync);
            if (next.isPresent()) {
                log(topic.partitionName(partition), state, next.get().state());
                writes.add(new StoreWrite.Update(
                        ZnodePaths.partition(topic.id(), partition), next.get().value(), state.version()));
            }
        }
    }

    private Optional<NextState> decide(PartitionState state, @Nullable PendingAlterPartition proposed, int minInSync) {
        boolean displaced = PartitionChangeBuilder.canReturnToPreferred(state, availabilities);
        boolean returning = displaced && returnLeaders && proposed == null;
        hasLeadersToReturn |= displaced && !returning;
        if (proposed == null && !returning && PartitionChangeBuilder.isSettled(state, availabilities, minInSync)) {
            return Optional.empty();
        }
        PartitionChangeBuilder leadership = new PartitionChangeBuilder(state, availabilities, minInSync);
        if (proposed != null) {
            leadership.apply(proposed.broker(), proposed.proposal().change(), this::isUp);
        } else if (returning) {
            leadership.returnToPreferred();
        }
        leadership.settle();
        PartitionState next = leadership.result();
        // A refused request is written too: the new znode version answers it, and fences any late duplicate.
        return proposed == null && next.equals(state)
                ? Optional.empty()
                : Optional.of(new NextState(next, ZnodeValues.of(next)));
    }

    private @Nullable PendingAlterPartition currentProposal(TopicImage topic, int partition) {
        PendingAlterPartition proposed = proposals.isEmpty() ? null : proposals.get(topic.partitionName(partition));
        boolean current = proposed != null
                && proposed.proposal().topicId().equals(topic.id())
                && proposed.proposal().baseVersion()
                        == topic.partitions().get(partition).version()
                && view.registration(proposed.broker())
                        .filter(sender -> sender.epoch() == proposed.brokerEpoch() && view.isAdmitted(sender))
                        .isPresent();
        return current ? proposed : null;
    }

    private boolean isUp(Map.Entry<Integer, Long> brokerAndEpoch) {
        return availabilities.of(brokerAndEpoch.getKey()).isUp()
                && view.member(brokerAndEpoch.getKey()).orElseThrow().epoch() == brokerAndEpoch.getValue();
    }

    private void log(PartitionName name, PartitionState before, PartitionState after) {
        if (!after.uncleanEpoch().equals(before.uncleanEpoch())) {
            LOG.warn("{}: every candidate stopped uncleanly, so the longest log leads", name);
        }
        LOG.atLevel(writes.size() < CHANGES_TO_LOG ? Level.INFO : Level.DEBUG)
                .log(
                        "{}: leader {} in epoch {}, ISR {} (was {})",
                        name,
                        after.leader().isPresent() ? after.leader().getAsInt() : "none",
                        after.leaderEpoch(),
                        after.isr(),
                        before.isr());
    }
}
