package io.tideline.chaos.review;

import io.tideline.chaos.history.History;
import io.tideline.chaos.history.TimeBuckets;
import io.tideline.coordinator.group.classic.ClassicRecordFormatter;
import io.tideline.coordinator.group.consumer.ConsumerRecordFormatter;
import io.tideline.coordinator.group.offsets.OffsetRecord;
import io.tideline.coordinator.group.offsets.StoredOffset;
import io.tideline.coordinator.runtime.FieldReader;
import io.tideline.model.PartitionName;
import io.tideline.testkit.console.ProgressCounter;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The commits and rebalances of one group, from its records in {@code __consumer_offsets}. A lower commit is no mistake
 * if the offset or its topic was deleted in between, or if the group's members have all left, which is how tools reset it.
 */
public final class GroupReview {
    private static final int MAX_PARTITIONS = 10_000;

    private final String name;
    private final Map<PartitionName, StoredOffset> committed = new HashMap<>();
    private final Set<Object> members = new HashSet<>();
    private final TimeBuckets commits = new TimeBuckets();
    private final TimeBuckets rebalances = new TimeBuckets();
    private final TimeBuckets backwards = new TimeBuckets();
    private final List<String> examples = new ArrayList<>();
    private boolean hasJoined;

    public GroupReview(String name) {
        this.name = name;
    }

    public String name() {
        return name;
    }

    /** Each partition's offset counts as a commit. */
    public TimeBuckets commits() {
        return commits;
    }

    public TimeBuckets rebalances() {
        return rebalances;
    }

    public TimeBuckets backwards() {
        return backwards;
    }

    /** Every kind of key begins with the group's id. */
    static String groupOf(ByteBuffer key) {
        return FieldReader.plain(key.duplicate()).string();
    }

    void add(ByteBuffer keyBytes, @Nullable ByteBuffer value, long atMs) {
        FieldReader key = FieldReader.plain(keyBytes);
        if (!OffsetRecord.hasKeyType(key.version())) {
            ConsumerRecordFormatter.of(key, value)
                    .or(() -> ClassicRecordFormatter.of(key, value))
                    .ifPresent(decoded -> onMembership(decoded.fields(), value == null, atMs));
            return;
        }
        key.string();
        PartitionName partition = OffsetRecord.readPartition(key);
        if (value == null) {
            committed.remove(partition);
        } else {
            onCommit(partition, OffsetRecord.readValue(value), atMs);
        }
    }

    Optional<ClientWarning> warning() {
        long count = backwards.total();
        if (count == 0) {
            return Optional.empty();
        }
        return Optional.of(new ClientWarning(
                "committed-backwards",
                name,
                count,
                ("Group %s made %s below an offset that it had committed before. Unless it meant to go back, a late or"
                                + " retried commit overwrote a newer one, and the next owner reads those records again.")
                        .formatted(History.printable(name), ProgressCounter.countOf(count, "commit")),
                examples));
    }

    private void onCommit(PartitionName partition, StoredOffset now, long atMs) {
        commits.add(atMs, 1);
        if (committed.size() >= MAX_PARTITIONS && !committed.containsKey(partition)) {
            return;
        }
        StoredOffset before = committed.put(partition, now);
        boolean reset = hasJoined && members.isEmpty();
        if (before != null
                && now.offset() < before.offset()
                && Objects.equals(now.topicId(), before.topicId())
                && !reset) {
            backwards.add(atMs, 1);
            if (examples.size() < ClientWarning.MAX_EXAMPLES) {
                examples.add("%s from %d to %d, at %s"
                        .formatted(partition, before.offset(), now.offset(), History.clock(atMs)));
            }
        }
    }

    private void onMembership(Map<String, Object> fields, boolean deleted, long atMs) {
        Object type = fields.get("type");
        if ("classic-group".equals(type)) {
            members.clear();
            if (fields.get("members") instanceof List<?> listed) {
                members.addAll(listed);
            }
        } else if ("member".equals(type) && deleted) {
            members.remove(fields.get("member"));
        } else if ("member".equals(type)) {
            members.add(fields.get("member"));
        }
        hasJoined |= !members.isEmpty();
        if (!deleted && hasJoined && ("classic-group".equals(type) || "group-epoch".equals(type))) {
            rebalances.add(atMs, 1);
        }
    }
}
