package io.tideline.sim;

import io.tideline.coordinator.group.FetchedOffsets;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.OffsetCommit;
import io.tideline.coordinator.group.offsets.StoredOffset;
import io.tideline.model.PartitionName;
import io.tideline.server.group.GroupOperations;
import java.util.List;
import java.util.Optional;

/**
 * A client that commits an offset for a topic with {@code flush.messages=1}, pauses, fetches it, and goes on to the
 * next. A late copy of a commit could put an older offset back, so each offset has a group of its own.
 */
final class OffsetCommitter {
    private static final Invariant SURVIVES = new Invariant("an acked commit for a flushed topic survives");
    private static final int MEAN_PAUSE_MS = 100;

    private final SimPartition offsetsLog;
    private final PartitionName consumed;
    private final SimCluster cluster;
    private final Resender requests;
    private int acked;
    private boolean windingDown;
    private boolean finished;

    OffsetCommitter(SimPartition offsetsLog, PartitionName consumed) {
        this.offsetsLog = offsetsLog;
        this.consumed = consumed;
        this.cluster = offsetsLog.cluster();
        this.requests = new Resender(cluster, cluster.scheduler().newLane());
    }

    void start() {
        int offset = acked + 1;
        List<OffsetCommit> commit = List.of(new OffsetCommit(consumed, offset, ""));
        requests.nextStep();
        requests.<String>send(
                offsetsLog,
                (to, reply) -> groupsOn(to).commit(groupOf(offset), MemberIdentity.OUTSIDER, commit, reply),
                group -> {
                    acked = offset;
                    requests.later(cluster.random().nextInt(2 * MEAN_PAUSE_MS), this::fetch);
                },
                retried -> {});
    }

    void windDown() {
        windingDown = true;
    }

    boolean hasFinished() {
        return finished;
    }

    @Override
    public String toString() {
        return acked + " offsets committed";
    }

    private void fetch() {
        requests.nextStep();
        requests.<FetchedOffsets>send(
                offsetsLog,
                (from, reply) -> groupsOn(from).fetch(groupOf(acked), MemberIdentity.OUTSIDER, Optional.empty(), reply),
                this::onFetched,
                retried -> {});
    }

    private void onFetched(FetchedOffsets fetched) {
        StoredOffset found = fetched.offsets().get(consumed);
        if (found == null || found.offset() != acked) {
            throw SURVIVES.broken("%s committed offset %d, and now has %s".formatted(groupOf(acked), acked, found));
        }
        finished = windingDown;
        if (!finished) {
            start();
        }
    }

    private static String groupOf(int offset) {
        return "group-" + offset;
    }

    private static GroupOperations groupsOn(SimBroker broker) {
        return broker.core().groups();
    }
}
