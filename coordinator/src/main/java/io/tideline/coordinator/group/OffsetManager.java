package io.tideline.coordinator.group;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.group.offsets.OffsetRecord;
import io.tideline.coordinator.group.offsets.OffsetStore;
import io.tideline.coordinator.group.offsets.SourceMark;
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
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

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
        storeWith(
                coordinatorLog::append,
                recordsFor(group, caller, commits, false, commit -> markToPassOn(group, commit)));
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
                recordsFor(group, caller, commits, true, commit -> markToPassOn(group, commit)));
        flushIfTopicDoes(commits);
    }

    /**
     * Stores the offsets that a mirror has copied, except those of a promoted topic. An offset that a copy does not
     * replace, as none does while the group has members here, takes only its {@link SourceMark}.
     */
    public void commitCopies(String id, List<OffsetCommit> copies) {
        boolean hasMembers = table.find(id).filter(group -> !group.isEmpty()).isPresent();
        List<OffsetCommit> commits = new ArrayList<>();
        List<CoordinatorRecord> records = new ArrayList<>();
        for (OffsetCommit commit : copies) {
            if (!topicOf(commit).isCopying()) {
                continue;
            }
            var copy = new CopiedOffset(commit);
            Optional<StoredOffset> stored = current(id, commit.partition());
            if (!hasMembers && stored.map(copy::replaces).orElse(true)) {
                commits.add(commit);
            } else if (stored.isPresent() && !store.isPending(id, commit.partition())) {
                // Writing the offset again would undo one that is pending in a transaction. The mirror repeats its
                // copies.
                StoredOffset marked = stored.get().with(copy.markBeside(stored.get()));
                if (!marked.equals(stored.get())) {
                    records.add(OffsetRecord.of(id, commit.partition(), marked));
                }
            }
        }
        if (!commits.isEmpty()) {
            records.addAll(
                    recordsFor(id, MemberIdentity.OUTSIDER, commits, false, commit -> new CopiedOffset(commit).mark()));
        }
        if (!records.isEmpty()) {
            storeWith(coordinatorLog::append, records);
            flushIfTopicDoes(commits);
        }
    }

    /** A commit here is later than the source's that the mark stands for, so that one is no longer to be stored. */
    private @Nullable SourceMark markToPassOn(String id, OffsetCommit commit) {
        return topicOf(commit).isCopying()
                ? current(id, commit.partition())
                        .map(StoredOffset::sourceMark)
                        .map(mark -> new SourceMark(mark.fingerprint(), false))
                        .orElse(null)
                : null;
    }

    private Optional<StoredOffset> current(String id, PartitionName partition) {
        return store.find(id, partition).filter(stored -> !isOrphan(partition, stored));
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
            String id,
            MemberIdentity caller,
            List<OffsetCommit> commits,
            boolean transactional,
            Function<OffsetCommit, @Nullable SourceMark> marks) {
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
                    topicOf(commit).id(),
                    marks.apply(commit));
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
