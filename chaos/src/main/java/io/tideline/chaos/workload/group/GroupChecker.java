package io.tideline.chaos.workload.group;

import com.google.common.collect.Maps;
import io.tideline.chaos.history.Check;
import io.tideline.chaos.history.Verdict;
import io.tideline.client.TidelineException;
import io.tideline.client.TopicPartition;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;

/**
 * The checker of one group's reading of partitions whose offsets have no gaps. Safe for any thread.
 *
 * <p>A response is compared only with what was known before its request was sent, since anything later may have
 * overtaken it.
 */
final class GroupChecker {
    static final Check SKIPPED = new Check("group-skipped", "A group reads every record, and commits none unread");
    static final Check WENT_BACK = new Check("commit-went-back", "No acked offset commit is undone");
    static final Check TWO_OWNERS = new Check("two-owners", "No member commits a partition that has gone to another");
    static final Check FAILED = new Check("group-failed", "Members meet no error but an outage or a lost partition");

    private static final class Partition {
        /** One past the highest offset that any member has read. */
        long read;

        long acked;
        int owner;

        /** The offsets of commits with an unknown outcome, which may yet take effect, even after later ones. */
        final Set<Long> unknownOutcomes = new HashSet<>();
    }

    private final Verdict verdict;
    private final Map<TopicPartition, Partition> partitions = new HashMap<>();

    GroupChecker(Verdict verdict) {
        this.verdict = verdict;
    }

    synchronized void onAssigned(int member, TopicPartition partition) {
        stateOf(partition).owner = member;
    }

    synchronized void onRead(int member, TopicPartition partition, long offset) {
        Partition state = stateOf(partition);
        if (offset > state.read) {
            verdict.violated(
                    SKIPPED,
                    "%s: member %d got offset %d, but nobody has read %d."
                            .formatted(partition, member, offset, state.read));
        }
        state.read = Math.max(state.read, offset + 1);
    }

    /** Call before sending a commit, and run the result if it is acked. */
    synchronized Runnable onCommitting(int member, Map<TopicPartition, Long> offsets) {
        Map<TopicPartition, Integer> owners = Maps.toMap(offsets.keySet(), partition -> stateOf(partition).owner);
        return () -> offsets.forEach(
                (partition, offset) -> onAcked(member, owners.getOrDefault(partition, member), partition, offset));
    }

    private synchronized void onAcked(int member, int ownerWhenSent, TopicPartition partition, long offset) {
        if (ownerWhenSent != member) {
            verdict.violated(
                    TWO_OWNERS,
                    "%s: member %d committed offset %d after member %d had the partition."
                            .formatted(partition, member, offset, ownerWhenSent));
        }
        Partition state = stateOf(partition);
        state.acked = Math.max(state.acked, offset);
    }

    synchronized void onOutcomeUnknown(Map<TopicPartition, Long> offsets) {
        offsets.forEach(
                (partition, offset) -> stateOf(partition).unknownOutcomes.add(offset));
    }

    /** Call when a member gets the partition, and give the result the offset that it starts at. */
    synchronized LongConsumer onFetching(TopicPartition partition) {
        long ackedBefore = stateOf(partition).acked;
        return offset -> onFetched(partition, ackedBefore, offset);
    }

    private synchronized void onFetched(TopicPartition partition, long ackedBefore, long offset) {
        Partition state = stateOf(partition);
        if (offset < ackedBefore) {
            if (!state.unknownOutcomes.contains(offset)) {
                verdict.violated(
                        WENT_BACK,
                        "%s: the group was at offset %d after a commit of %d was acked."
                                .formatted(partition, offset, ackedBefore));
            }
            // Whoever starts from there commits lower offsets, which are not further faults.
            state.acked = offset;
        }
        onObserved(partition, offset);
    }

    /**
     * An admin client may ask a coordinator that has just been replaced, so its answer may be old, but never too high.
     */
    synchronized void onObserved(TopicPartition partition, long offset) {
        Partition state = stateOf(partition);
        if (offset > state.read) {
            verdict.violated(
                    SKIPPED,
                    "%s: the group was at offset %d, but nobody has read %d.".formatted(partition, offset, state.read));
        }
    }

    void onError(int member, TidelineException error) {
        switch (error.code()) {
            case TIMED_OUT, PARTITIONS_LOST -> {}
            default -> verdict.violated(FAILED, "Member %d: %s".formatted(member, error.getMessage()));
        }
    }

    /** @param end of the partition's final log */
    synchronized void onFinished(TopicPartition partition, long end) {
        verdict.made(SKIPPED, WENT_BACK, TWO_OWNERS, FAILED);
        long read = stateOf(partition).read;
        if (read != end) {
            verdict.violated(
                    SKIPPED,
                    "%s: the group read up to offset %d, but the log ends at %d.".formatted(partition, read, end));
        }
    }

    private Partition stateOf(TopicPartition partition) {
        return partitions.computeIfAbsent(partition, first -> new Partition());
    }
}
