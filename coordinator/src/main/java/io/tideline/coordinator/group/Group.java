package io.tideline.coordinator.group;

import io.tideline.coordinator.shard.Change;
import io.tideline.coordinator.shard.FieldReader;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A group's members under one protocol. It exists for as long as it {@link #isStored}. */
public interface Group {
    /**
     * Takes in a record of its own, replayed or just written. Compaction may have removed any earlier one.
     *
     * @param key read as far as the end of the group's id. Its version is the record's type.
     * @param value lent for this call. Null deletes the key.
     */
    void apply(FieldReader key, @Nullable ByteBuffer value);

    /** Whether the log holds any record of it that has not been deleted. */
    boolean isStored();

    /** Tombstones for every record that it has. Asked only of an empty group. */
    List<Change> deletion();

    /** Whether it has no members. An empty group's last record tells since when, so the last to leave must write one. */
    boolean isEmpty();

    /** Absent if the coordinator cannot tell, in which case no offset of a group with members is ever dropped. */
    Optional<Set<String>> subscribedTopics();

    /** @throws Failure if the caller may not commit for these partitions */
    void checkCommit(Caller caller, List<PartitionName> partitions, boolean transactional);

    /** @throws Failure if the caller may not fetch offsets */
    default void checkFetch(Caller caller) {}

    GroupSummary summary();

    List<MemberSummary> members();

    /** The log has been replayed: time to set timers. A group that is made later starts before its first request. */
    void start();

    /** It has been deleted or replaced, or the coordinator has moved. Cancel timers, and answer whatever is parked. */
    void stop(Failure reason);

    /** A topic has been created, deleted or grown. What happened before {@link #start} is not announced. */
    default void onTopicsChanged() {}
}
