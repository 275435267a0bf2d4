package io.tideline.sim;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.Multimap;
import io.tideline.coordinator.group.FetchedOffsets;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.offsets.StoredOffset;
import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicNames;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;

/** A group that commits at a mirror's source, and the checks of the offsets that the coordinators here give for it. */
final class MirroredGroup {
    private static final Invariant REACHED = new Invariant("a copied offset is the source's, and within the copy");
    private static final Invariant EXACT = new Invariant("a planned promotion copies every group's last offsets");
    private static final String ID = "billing";

    private final SimCluster cluster;
    private final ToLongFunction<PartitionName> copiedOffset;
    private final Multimap<PartitionName, Long> history = HashMultimap.create();
    private final Map<PartitionName, Long> latest = new HashMap<>();

    /** @param copiedOffset how far a partition has been committed here */
    MirroredGroup(SimCluster cluster, ToLongFunction<PartitionName> copiedOffset) {
        this.cluster = cluster;
        this.copiedOffset = copiedOffset;
    }

    /** Mostly commits the log's end, and now and then goes back. */
    void commit(PartitionName partition, SimSourceLog log) {
        long offset = Math.max(0, log.end() - cluster.pick(List.of(0, 0, 0, 20)));
        cluster.source().commit(ID, partition, offset, log.epoch());
        history.put(partition, offset);
        latest.put(partition, offset);
    }

    /** Asks any broker, which is likely to refuse. */
    void look() {
        SimBroker broker = cluster.pick(cluster.brokers());
        if (broker.isRunning() && !broker.isPaused() && broker.process().hasJoined()) {
            fetch(broker, Reply.of(fetched -> fetched.offsets().forEach(this::check), refused -> {}));
        }
    }

    void checkExact() {
        if (latest.isEmpty()) {
            return;
        }
        SimBroker coordinator = cluster.partition(TopicNames.OFFSETS, 0).leader();
        FetchedOffsets fetched = cluster.resultOf(Outcome.of(reply -> fetch(coordinator, reply)));
        Map<PartitionName, Long> here = Maps.transformValues(fetched.offsets(), StoredOffset::offset);
        if (!here.equals(latest)) {
            throw EXACT.broken("The source has %s, and this cluster %s".formatted(latest, here));
        }
    }

    private void check(PartitionName partition, StoredOffset stored) {
        if (!history.containsEntry(partition, stored.offset())
                || stored.offset() > copiedOffset.applyAsLong(partition)
                || stored.leaderEpoch().orElse(-1)
                        >= cluster.stored().partition(partition).leaderEpoch()) {
            throw REACHED.broken(
                    "%s of %s, copied up to %d".formatted(stored, partition, copiedOffset.applyAsLong(partition)));
        }
    }

    private static void fetch(SimBroker broker, Reply<FetchedOffsets> reply) {
        broker.core().groups().fetch(ID, MemberIdentity.OUTSIDER, Optional.empty(), reply);
    }
}
