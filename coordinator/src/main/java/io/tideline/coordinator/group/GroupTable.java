package io.tideline.coordinator.group;

import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.coordinator.group.offsets.OffsetRecord;
import io.tideline.coordinator.group.offsets.OffsetStore;
import io.tideline.coordinator.shard.Change;
import io.tideline.coordinator.shard.Entry;
import io.tideline.coordinator.shard.FieldReader;
import io.tideline.coordinator.shard.Journal;
import io.tideline.coordinator.shard.Machine;
import io.tideline.model.Failure;
import io.tideline.replication.loop.Loop;
import io.tideline.v1.ErrorCode;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The group coordinator's state machine for one partition of {@code __consumer_offsets}. A group exists while it has
 * offsets, or records of a rebalance protocol. A request that is refused throws a {@link Failure}.
 */
public final class GroupTable implements Machine {
    private static final int MAX_GROUPS = 20_000;
    /** This delay lets this broker's metadata catch up with every topic that the last coordinator knew. */
    private static final long FIRST_SWEEP_MS = 1_000;

    /** The sweep gives the loop back once it has looked at this many groups and offsets. It never splits a group. */
    static final int SWEEP_SLICE = 2_000;

    private final Journal journal;
    private final List<Protocol> protocols;
    private final OffsetPolicy policy;
    private final Supplier<ClusterView> view;
    private final OffsetStore store = new OffsetStore();
    private final OffsetAllowance allowance;
    private final Offsets offsets;
    /** The groups by protocol, because a compacted log may show an id under two until it is fully replayed. */
    private final Map<Protocol, Map<String, Seat>> entries = new LinkedHashMap<>();

    private Loop.Timer nextSweep = () -> {};

    /** The groups that the sweep under way has yet to look at. */
    private final Queue<String> unswept = new ArrayDeque<>();

    private boolean sweepAgain;
    private boolean started;

    public GroupTable(
            Journal journal,
            List<Protocol> protocols,
            OffsetPolicy policy,
            GroupMemory offsetMemory,
            Supplier<ClusterView> view) {
        this.journal = journal;
        this.protocols = protocols;
        this.policy = policy;
        this.view = view;
        this.allowance = new OffsetAllowance(offsetMemory);
        this.offsets = new Offsets(this, store, allowance, journal, policy);
        protocols.forEach(protocol -> entries.put(protocol, new LinkedHashMap<>()));
    }

    public static Failure unknownGroup(String id) {
        return new Failure(ErrorCode.UNKNOWN_GROUP, "Group '%s' does not exist.".formatted(id));
    }

    public static Failure unknownMember(String id, String memberId) {
        return new Failure(
                ErrorCode.UNKNOWN_MEMBER, "Group '%s' has no member '%s'. Join it again.".formatted(id, memberId));
    }

    static Failure notEmpty(Group group) {
        GroupSummary summary = group.summary();
        return new Failure(
                ErrorCode.GROUP_NOT_EMPTY,
                "Group '%s' has %d members. Stop them first.".formatted(summary.id(), summary.memberCount()));
    }

    public Offsets offsets() {
        return offsets;
    }

    public boolean exists(String id) {
        return store.groups().contains(id) || entryOf(id).isPresent();
    }

    /** Finds a group's membership, which a group that only keeps offsets does not have. */
    public Optional<Group> find(String id) {
        return entryOf(id).map(seat -> seat.group);
    }

    /** Finds a group only if it uses this protocol. */
    public <G extends Group> Optional<G> find(Class<G> type, String id) {
        return find(id).filter(type::isInstance).map(type::cast);
    }

    /**
     * Runs a request that may create the group. A new group is kept only if the request appends a record of it, and that
     * same batch deletes an empty group of another protocol.
     */
    public <G extends Group> void enter(Class<G> type, String id, Consumer<G> request) {
        Optional<Group> existing = find(id);
        if (existing.filter(type::isInstance).isPresent()) {
            request.accept(type.cast(existing.get()));
            return;
        }
        if (existing.isPresent() && !existing.get().isEmpty()) {
            throw mismatch(existing.get().summary());
        }
        checkRoomFor(id);
        Seat seat = addEntry(
                protocols.stream().filter(each -> each.type() == type).findAny().orElseThrow(), id);
        try {
            seat.group.start();
            request.accept(type.cast(seat.group));
        } finally {
            seat.removeIfNotStored();
        }
    }

    public List<GroupSummary> list() {
        return ids().stream().map(this::summaryOf).toList();
    }

    public GroupDescription describe(String id) {
        if (!exists(id)) {
            throw unknownGroup(id);
        }
        return new GroupDescription(summaryOf(id), find(id).map(Group::members).orElse(List.of()));
    }

    /** Deletes an empty group with its offsets. */
    public void delete(String id) {
        if (!exists(id)) {
            throw unknownGroup(id);
        }
        Optional<Group> group = find(id);
        if (group.isPresent() && !group.get().isEmpty()) {
            throw notEmpty(group.get());
        }
        List<Change> tombstones = new ArrayList<>();
        store.partitionsOf(id).forEach(partition -> tombstones.add(OffsetRecord.deletionOf(id, partition)));
        group.ifPresent(empty -> tombstones.addAll(empty.deletion()));
        appendInPieces(tombstones);
    }

    /** @param anyDeleted whether offsets may have lost their topic */
    public void onTopicsChanged(boolean anyDeleted) {
        allEntries().forEach(seat -> seat.schedule(0, seat::announceTopics));
        if (anyDeleted && unswept.isEmpty()) {
            sweepAfter(0);
        } else if (anyDeleted) {
            // Were it to start over, a stream of deletions could keep it from the last groups.
            sweepAgain = true;
        }
    }

    /** Applies a record. One whose type no protocol knows is skipped, as those of Kafka's share groups are. */
    @Override
    public void apply(Entry entry) {
        FieldReader key = FieldReader.plain(entry.key());
        if (OffsetRecord.hasKeyType(key.version())) {
            store.apply(key.string(), OffsetRecord.readPartition(key), entry);
            allowance.setTo(store.sizeInBytes());
            return;
        }
        entries.forEach((protocol, byId) -> {
            if (protocol.keyTypes().contains(key.version())) {
                String id = key.string();
                Seat seat = byId.containsKey(id) ? byId.get(id) : addEntry(protocol, id);
                seat.lastChangeMs = entry.timestampMs();
                seat.group.apply(key, entry.value());
                seat.removeIfNotStored();
            }
        });
    }

    @Override
    public void onTransactionEnd(long producerId, boolean committed) {
        store.onTransactionEnd(producerId, committed);
        allowance.setTo(store.sizeInBytes());
    }

    @Override
    public void start() {
        started = true;
        allEntries().forEach(seat -> seat.group.start());
        sweepAfter(FIRST_SWEEP_MS);
    }

    @Override
    public void stop(Failure reason) {
        allowance.close();
        nextSweep.cancel();
        allEntries().forEach(seat -> seat.group.stop(reason));
    }

    ClusterView view() {
        return view.get();
    }

    /** When the group's members last changed, or 0 if it never had any. */
    long lastChangeMs(String id) {
        return entryOf(id).map(seat -> seat.lastChangeMs).orElse(0L);
    }

    void checkRoomFor(String id) {
        int count = entries.values().stream().mapToInt(Map::size).sum();
        if (Math.max(count, store.groups().size()) >= MAX_GROUPS && !exists(id)) {
            throw new Failure(
                    ErrorCode.GROUP_FULL,
                    "Group '%s' cannot be created: its coordinator's partition holds %d already. Delete unused groups."
                            .formatted(id, MAX_GROUPS));
        }
    }

    /** Appends tombstones, which may be too many for one batch and need not be atomic. */
    void appendInPieces(List<Change> tombstones) {
        Change.inPieces(tombstones).forEach(journal::append);
    }

    private void sweepAfter(long delayMs) {
        nextSweep.cancel();
        nextSweep = new Persistent(journal, delayMs, this::sweep);
    }

    private void sweep() {
        long settledBeforeMs = journal.reachedMs().orElse(0) - policy.checkIntervalMs();
        if (unswept.isEmpty()) {
            unswept.addAll(ids());
            sweepAgain = false;
        }
        // A group leaves the queue only once it is done, since the log may refuse its tombstones.
        for (int work = 0; work < SWEEP_SLICE && !unswept.isEmpty(); unswept.remove()) {
            String id = unswept.element();
            work += 1 + store.count(id);
            appendInPieces(offsets.expiredOf(id));
            // Deletion waits an interval, as a group has no members or offsets while its first member joins.
            if (!store.groups().contains(id) && lastChangeMs(id) <= settledBeforeMs) {
                find(id).filter(Group::isEmpty).ifPresent(unused -> appendInPieces(unused.deletion()));
            }
        }
        sweepAfter(unswept.isEmpty() && !sweepAgain ? policy.checkIntervalMs() : 0);
    }

    private GroupSummary summaryOf(String id) {
        return find(id).map(Group::summary).orElseGet(() -> GroupSummary.ofOffsetsOnly(id));
    }

    private SortedSet<String> ids() {
        SortedSet<String> ids = new TreeSet<>(store.groups());
        entries.values().forEach(byId -> ids.addAll(byId.keySet()));
        return ids;
    }

    private Optional<Seat> entryOf(String id) {
        for (Map<String, Seat> byId : entries.values()) {
            Seat seat = byId.get(id);
            if (seat != null && seat.group.isStored()) {
                return Optional.of(seat);
            }
        }
        return Optional.empty();
    }

    private List<Seat> allEntries() {
        return entries.values().stream().flatMap(byId -> byId.values().stream()).toList();
    }

    private Seat addEntry(Protocol protocol, String id) {
        Seat seat = new Seat(protocol, id);
        seat.ofProtocol.put(id, seat);
        return seat;
    }

    private static Failure mismatch(GroupSummary live) {
        return new Failure(
                ErrorCode.GROUP_PROTOCOL_MISMATCH,
                ("Group '%s' has members that use the %s protocol, and the two cannot be mixed. Stop them all first: the "
                                + "group then changes protocol and keeps its offsets.")
                        .formatted(live.id(), live.kind() == GroupSummary.Kind.CLASSIC ? "classic" : "consumer"));
    }

    /** A group's entry in the table, which is also its {@link GroupContext}. */
    private final class Seat implements GroupContext {
        final Map<String, Seat> ofProtocol;
        final String id;
        final Group group;
        long lastChangeMs;

        Seat(Protocol protocol, String id) {
            this.ofProtocol = entries.getOrDefault(protocol, Map.of());
            this.id = id;
            this.group = protocol.factory().apply(this);
        }

        void removeIfNotStored() {
            if (!group.isStored() && ofProtocol.remove(id, this) && started) {
                group.stop(unknownGroup(id));
            }
        }

        void announceTopics() {
            if (group.isStored()) {
                group.onTopicsChanged();
            }
        }

        @Override
        public String id() {
            return id;
        }

        @Override
        public void append(List<Change> changes) {
            List<Change> batch = new ArrayList<>();
            if (!group.isStored() && !changes.isEmpty()) {
                find(id).ifPresent(predecessor -> batch.addAll(predecessor.deletion()));
            }
            batch.addAll(changes);
            journal.append(batch);
        }

        @Override
        public Loop.Timer schedule(long delayMs, Runnable task) {
            return new Persistent(journal, delayMs, task);
        }

        @Override
        public long nowMs() {
            return journal.nowMs();
        }

        @Override
        public int coordinatorEpoch() {
            return journal.epoch();
        }

        @Override
        public Map<String, Topic> topics() {
            return view().topics();
        }
    }
}
