package io.tideline.sim;

import io.tideline.coordinator.group.assign.TopicIdPartition;
import io.tideline.coordinator.group.offsets.StoredOffset;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/** The checker of what one group's members were assigned, read and committed. It sees each answer as it is sent. */
final class SimGroupChecker {
    private static final Invariant ONE_OWNER = new Invariant("never two owners whose commits are both accepted");
    private static final Invariant NO_GOING_BACK = new Invariant("no acked commit goes back");
    private static final Invariant NO_SKIP = new Invariant("no record is skipped");

    /**
     * One member's ownership of a partition.
     *
     * @param since the epoch or generation in which the owner first heard of the partition
     */
    record Ownership(String owner, int since) {}

    /** A commit as the coordinator takes it. Serials rise in the order of the log. */
    record Stamp(long serial, Ownership committer, Ownership latest) {}

    private static final class Account {
        final TreeMap<Integer, Ownership> ownerships = new TreeMap<>();
        long readUpTo;
        long ackedSerial;
    }

    private final String group;
    private final Map<TopicIdPartition, Account> accounts = new HashMap<>();
    private long lastSerial;
    private int acked;

    SimGroupChecker(String group) {
        this.group = group;
    }

    void onGranted(TopicIdPartition partition, Ownership ownership) {
        Ownership other = account(partition).ownerships.putIfAbsent(ownership.since(), ownership);
        if (other != null && !other.equals(ownership)) {
            throw ONE_OWNER.broken("%s gave %s to both %s and %s".formatted(group, partition, other, ownership));
        }
    }

    Stamp stamp(TopicIdPartition partition, Ownership committer) {
        // Find the latest other owner, since a member may be told of one ownership in several epochs.
        Ownership latest = account(partition).ownerships.descendingMap().values().stream()
                .filter(ownership -> !ownership.owner().equals(committer.owner()))
                .findFirst()
                .orElse(committer);
        return new Stamp(++lastSerial, committer, latest);
    }

    void onAcked(TopicIdPartition partition, Stamp stamp) {
        if (stamp.latest().since() > stamp.committer().since()) {
            throw ONE_OWNER.broken("%s accepted a commit for %s from %s, after giving it to %s"
                    .formatted(group, partition, stamp.committer(), stamp.latest()));
        }
        Account account = account(partition);
        account.ackedSerial = Math.max(account.ackedSerial, stamp.serial());
        acked++;
    }

    long ackedSerial(TopicIdPartition partition) {
        return account(partition).ackedSerial;
    }

    /** @param found null if the coordinator had none */
    void onFetched(TopicIdPartition partition, StoredOffset found, long ackedBefore) {
        long serial = found == null ? 0 : Long.parseLong(found.metadata());
        if (serial < ackedBefore) {
            throw NO_GOING_BACK.broken(
                    "%s answered %s for %s, after acking commit %d".formatted(group, found, partition, ackedBefore));
        }
    }

    void onRead(TopicIdPartition partition, long from, long to) {
        Account account = account(partition);
        if (from > account.readUpTo) {
            throw NO_SKIP.broken("%s went on at %d in %s, but had read only to %d"
                    .formatted(group, from, partition, account.readUpTo));
        }
        account.readUpTo = Math.max(account.readUpTo, to);
    }

    @Override
    public String toString() {
        return acked + " offsets acked";
    }

    private Account account(TopicIdPartition partition) {
        return accounts.computeIfAbsent(partition, first -> new Account());
    }
}
