package io.tideline.coordinator.group.offsets;

import io.tideline.coordinator.shard.Entry;
import io.tideline.model.PartitionName;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;

/** The offsets in one partition of {@code __consumer_offsets}: committed, or pending in an open transaction. */
public final class OffsetStore {
    /**
     * @param position the offset of this commit's own record in the log
     */
    private record Stored(long position, Committed committed) {}

    private static final class OfGroup {
        final Map<PartitionName, Stored> decided = new LinkedHashMap<>();
        final Map<Long, Map<PartitionName, Stored>> pendingByProducer = new LinkedHashMap<>(2);
    }

    private final Map<String, OfGroup> groups = new LinkedHashMap<>();
    private final Map<Long, Set<String>> groupsByProducer = new LinkedHashMap<>();

    public void apply(String group, PartitionName partition, Entry entry) {
        ByteBuffer value = entry.value();
        if (value == null) {
            delete(group, partition);
            return;
        }
        Stored stored = new Stored(entry.offset(), OffsetRecord.readValue(value));
        OfGroup offsets = groups.computeIfAbsent(group, id -> new OfGroup());
        if (entry.transaction().isEmpty()) {
            offsets.decided.put(partition, stored);
            return;
        }
        long producerId = entry.transaction().getAsLong();
        offsets.pendingByProducer
                .computeIfAbsent(producerId, id -> new LinkedHashMap<>())
                .put(partition, stored);
        groupsByProducer
                .computeIfAbsent(producerId, id -> new LinkedHashSet<>())
                .add(group);
    }

    public void onTransactionEnd(long producerId, boolean committed) {
        for (String group : groupsByProducer.getOrDefault(producerId, Set.of())) {
            OfGroup offsets = groups.get(group);
            if (offsets == null) {
                continue;
            }
            Map<PartitionName, Stored> pending = offsets.pendingByProducer.remove(producerId);
            if (pending != null && committed) {
                pending.forEach((partition, stored) -> offsets.decided.merge(partition, stored, OffsetStore::later));
            }
            removeIfEmpty(group, offsets);
        }
        groupsByProducer.remove(producerId);
    }

    /** The groups that have any offset, pending or not. */
    public Set<String> groups() {
        return Collections.unmodifiableSet(groups.keySet());
    }

    public Optional<Committed> find(String group, PartitionName partition) {
        return Optional.ofNullable(groups.get(group))
                .map(offsets -> offsets.decided.get(partition))
                .map(Stored::committed);
    }

    public boolean isPending(String group, PartitionName partition) {
        OfGroup offsets = groups.get(group);
        return offsets != null
                && !offsets.pendingByProducer.isEmpty()
                && offsets.pendingByProducer.values().stream().anyMatch(pending -> pending.containsKey(partition));
    }

    /** How many offsets {@link #forEach} would visit. */
    public int count(String group) {
        OfGroup offsets = groups.get(group);
        return offsets == null ? 0 : offsets.decided.size();
    }

    /** Visits the group's committed offsets, and not the pending ones. */
    public void forEach(String group, BiConsumer<PartitionName, Committed> visit) {
        OfGroup offsets = groups.get(group);
        if (offsets != null) {
            offsets.decided.forEach((partition, stored) -> visit.accept(partition, stored.committed()));
        }
    }

    /** The partitions for which the group has an offset, pending or not. */
    public Set<PartitionName> partitionsOf(String group) {
        Set<PartitionName> partitions = new LinkedHashSet<>();
        OfGroup offsets = groups.get(group);
        if (offsets != null) {
            partitions.addAll(offsets.decided.keySet());
            offsets.pendingByProducer.values().forEach(pending -> partitions.addAll(pending.keySet()));
        }
        return partitions;
    }

    /** Applies a tombstone, which is later than every pending offset and so deletes those too. */
    private void delete(String group, PartitionName partition) {
        OfGroup offsets = groups.get(group);
        if (offsets != null) {
            offsets.decided.remove(partition);
            offsets.pendingByProducer.values().forEach(pending -> pending.remove(partition));
            offsets.pendingByProducer.values().removeIf(Map::isEmpty);
            removeIfEmpty(group, offsets);
        }
    }

    private void removeIfEmpty(String group, OfGroup offsets) {
        if (offsets.decided.isEmpty() && offsets.pendingByProducer.isEmpty()) {
            groups.remove(group);
        }
    }

    private static Stored later(Stored one, Stored other) {
        return one.position() > other.position() ? one : other;
    }
}
