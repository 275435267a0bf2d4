package io.tideline.coordinator.group;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.group.offsets.OffsetRecord;
import io.tideline.coordinator.group.offsets.OffsetStore;
import io.tideline.coordinator.group.offsets.StoredOffset;
import io.tideline.coordinator.runtime.CoordinatorLog;
import io.tideline.coordinator.runtime.CoordinatorRecord;
import io.tideline.log.config.LogSettings;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.txn.TransactionCheck.TxnProducer;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The commit, fetch, deletion and expiry of consumer offsets under any group protocol, like Kafka's
 * {@code OffsetMetadataManager}. A request that is refused throws an {@link ApiException}.
 */
public final class OffsetManager {
    /** A commit whose keys alone take this much is refused before they are built. It would not fit in a batch. */
    private static final long MAX_KEY_BYTES = 16 << 20;

    private final GroupCoordinatorShard table;
    private final OffsetStore store;
    private final OffsetMemoryBudget budget;
    private final CoordinatorLog coordinatorLog;
    private final OffsetPolicy policy;

    OffsetManager(
            GroupCoordinatorShard table,
            OffsetStore store,
            OffsetMemoryBudget budget,
            CoordinatorLog coordinatorLog,
            OffsetPolicy policy) {
        this.table = table;
        this.store = store;
        this.budget = budget;
        this.coordinatorLog = coordinatorLog;
        this.policy = policy;
    }

    /** Handles OffsetCommit, and stores all of the offsets or none. */
    public void commit(String group, MemberIdentity caller, List<OffsetCommit> commits) {
        storeWith(coordinatorLog::append, recordsFor(group, caller, commits, false));
        flushIfTopicDoes(commits);
    }

    /**
     * Handles TxnOffsetCommit: stores all of the offsets or none, to take effect once the transaction commits. The
     * calling operation must have been submitted with this {@code producer}.
     */
    public void commitInTransaction(
            String group, MemberIdentity caller, List<OffsetCommit> commits, TxnProducer producer) {
        storeWith(
                records -> coordinatorLog.appendInTransaction(producer, records),
                recordsFor(group, caller, commits, true));
        flushIfTopicDoes(commits);
    }

    /**
     * Stores the offsets that a mirror has copied, all or none. It leaves out those of a group with members here, of a
     * topic that has been promoted, and those that {@link CopiedOffset#replaces} none.
     */
    public void commitCopies(String id, List<CopiedOffset> copies) {
        Optional<Group> group = table.find(id);
        List<OffsetCommit> commits = copies.stream()
                .filter(copy -> topicOf(copy.commit()).isCopying())
                .filter(copy -> store.find(id, copy.commit().partition())
                        .filter(stored -> !isOrphan(copy.commit().partition(), stored))
                        .map(stored -> copy.replaces(stored, group.isPresent(), coordinatorLog.nowMs()))
                        .orElse(true))
                .map(CopiedOffset::commit)
                .toList();
        if (!commits.isEmpty() && group.map(Group::isEmpty).orElse(true)) {
            commit(id, MemberIdentity.OUTSIDER, commits);
        }
    }

    /** The offsets of a topic with {@code flush.messages=1} are as safe from a power loss as its records. */
    private void flushIfTopicDoes(List<OffsetCommit> commits) {
        MetadataImage view = table.view();
        if (view.level().isAtLeast(FeatureLevel.V2)
                && commits.stream()
                        .map(commit -> view.topics().get(commit.partition().topic()))
                        .anyMatch(topic -> topic != null && LogSettings.flushesEveryWrite(topic.settings()))) {
            coordinatorLog.requireFlush();
        }
    }

    private static void storeWith(Consumer<List<CoordinatorRecord>> append, List<CoordinatorRecord> records) {
        try {
            append.accept(records);
        } catch (ApiException refused) {
            throw refused.code() == ErrorCode.BATCH_TOO_LARGE
                    ? new ApiException(
                            ErrorCode.COMMIT_TOO_LARGE, refused.getMessage() + " Commit fewer offsets at once.")
                    : refused;
        }
    }

    /** Validates a commit and returns its records, which must be appended in this same task of the loop. */
    private List<CoordinatorRecord> recordsFor(
            String id, MemberIdentity caller, List<OffsetCommit> commits, boolean transactional) {
        Optional<Group> group = table.find(id);
        if (group.isPresent()) {
            group.get()
                    .checkCommit(
                            caller,
                            commits.stream().map(OffsetCommit::partition).toList(),
                            transactional);
        } else if (caller.hasEpoch()) {
            throw table.exists(id)
                    ? GroupCoordinatorShard.unknownMember(id, caller.memberId())
                    : GroupCoordinatorShard.unknownGroup(id);
        } else {
            table.checkRoomFor(id);
        }
        if (commits.size() * OffsetStore.surchargeFor(id) > MAX_KEY_BYTES) {
            throw new ApiException(
                    ErrorCode.COMMIT_TOO_LARGE,
                    "Each offset repeats the group's long id. Commit fewer offsets at once.");
        }
        long nowMs = coordinatorLog.nowMs();
        List<CoordinatorRecord> records = new ArrayList<>(commits.size());
        long growth = 0;
        for (OffsetCommit commit : commits) {
            policy.check(commit);
            growth += store.growthFrom(id, commit.partition(), commit.metadata());
            OptionalLong expiresMs = commit.retentionMs().stream()
                    .map(retentionMs -> nowMs + Math.min(retentionMs, Long.MAX_VALUE - nowMs))
                    .findAny();
            var committed = new StoredOffset(
                    commit.offset(),
                    commit.leaderEpoch(),
                    commit.metadata(),
                    nowMs,
                    expiresMs,
                    topicOf(commit).id());
            records.add(OffsetRecord.of(id, commit.partition(), committed));
        }
        budget.checkRoomFor(id, growth, store);
        return records;
    }

    /**
     * @param partitions absent to fetch all of the group's offsets. A group that does not exist has none.
     */
    public FetchedOffsets fetch(String id, MemberIdentity caller, Optional<List<PartitionName>> partitions) {
        table.find(id).ifPresent(group -> group.checkFetch(caller));
        Map<PartitionName, StoredOffset> found = new LinkedHashMap<>();
        if (partitions.isEmpty()) {
            store.forEach(id, found::put);
        } else {
            partitions.get().forEach(asked -> store.find(id, asked).ifPresent(offset -> found.put(asked, offset)));
        }
        // The offsets of a deleted topic may not have their tombstones yet.
        found.entrySet().removeIf(entry -> isOrphan(entry.getKey(), entry.getValue()));
        Set<PartitionName> unstable = new LinkedHashSet<>();
        for (PartitionName partition : partitions.isPresent() ? partitions.get() : found.keySet()) {
            if (store.isPending(id, partition)) {
                unstable.add(partition);
            }
        }
        return new FetchedOffsets(found, unstable);
    }

    /** The most offsets that {@link #fetch} can find for the group, in constant time. */
    public int count(String id) {
        return store.count(id);
    }

    /** Handles a client's OffsetFetch: {@link #fetch} with a leadership check, so that the answer is never stale. */
    public void fetchLatest(
            String id, MemberIdentity caller, Optional<List<PartitionName>> partitions, Reply<FetchedOffsets> reply) {
        coordinatorLog.afterLeadershipCheck(fetch(id, caller, partitions), reply);
    }

    /** Handles OffsetDelete (KIP-496). Returns the topics that members subscribe to, whose offsets it has kept. */
    public Set<String> delete(String id, List<PartitionName> partitions) {
        if (!table.exists(id)) {
            throw GroupCoordinatorShard.unknownGroup(id);
        }
        Set<String> inUse = table.find(id)
                .filter(group -> !group.isEmpty())
                .map(group -> group.subscribedTopics().orElseThrow(() -> GroupCoordinatorShard.notEmpty(group)))
                .orElse(Set.of());
        Set<PartitionName> held = store.partitionsOf(id);
        table.appendInPieces(partitions.stream()
                .distinct()
                .filter(partition -> held.contains(partition) && !inUse.contains(partition.topic()))
                .map(partition -> OffsetRecord.deletionOf(id, partition))
                .toList());
        return Set.copyOf(inUse);
    }

    /** Tombstones for the offsets that have outlived their topic or their retention. */
    List<CoordinatorRecord> expiredOf(String id) {
        Optional<Group> live = table.find(id).filter(group -> !group.isEmpty());
        Optional<Set<String>> inUse = live.isPresent() ? live.get().subscribedTopics() : Optional.of(Set.of());
        long idleSinceMs = live.isPresent() ? 0 : table.lastChangeMs(id);
        long reachedMs = coordinatorLog.reachedMs().orElse(Long.MIN_VALUE);
        List<CoordinatorRecord> tombstones = new ArrayList<>();
        store.forEach(id, (partition, committed) -> {
            long expiresMs = committed
                    .expiresMs()
                    .orElse(Math.max(idleSinceMs, committed.commitTimeMs()) + policy.retentionMs());
            boolean expired =
                    reachedMs >= expiresMs && inUse.isPresent() && !inUse.get().contains(partition.topic());
            // A tombstone would also delete an offset that is pending in a transaction.
            if ((expired || isOrphan(partition, committed)) && !store.isPending(id, partition)) {
                tombstones.add(OffsetRecord.deletionOf(id, partition));
            }
        });
        return tombstones;
    }

    private boolean isOrphan(PartitionName partition, StoredOffset committed) {
        TopicImage topic = table.view().topics().get(partition.topic());
        return topic == null || (committed.topicId() != null && !topic.id().equals(committed.topicId()));
    }

    private TopicImage topicOf(OffsetCommit commit) {
        TopicImage topic = table.view().topic(commit.partition().topic());
        table.view().partition(commit.partition());
        if (!commit.topicId().orElse(topic.id()).equals(topic.id())) {
            throw new ApiException(
                    ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                    "Topic '%s' has been deleted and created again. Nothing was stored.".formatted(topic.name()));
        }
        return topic;
    }
}
