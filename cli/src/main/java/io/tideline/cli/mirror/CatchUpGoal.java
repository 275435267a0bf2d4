package io.tideline.cli.mirror;

import io.tideline.client.MirrorDescription;
import io.tideline.client.MirrorDescription.Partition;
import io.tideline.client.MirrorDescription.State;
import io.tideline.client.TopicPartition;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * What {@code mirror status --wait} waits for. The lag behind a busy source is never 0 everywhere at once, so a partition
 * has caught up when it has what the source had when the wait began, and is only moments behind.
 */
final class CatchUpGoal {
    private static final Duration MOMENTS = Duration.ofSeconds(2);

    private final Map<TopicPartition, Long> firstSourceOffsets = new HashMap<>();

    /** Whether more waiting would gain nothing: every partition has caught up, or one has stopped. */
    boolean isSettledBy(MirrorDescription mirror) {
        for (Partition partition : mirror.partitions()) {
            partition.sourceOffset().ifPresent(offset -> firstSourceOffsets.putIfAbsent(partition.name(), offset));
        }
        return mirror.partitions().stream().anyMatch(partition -> partition.state() == State.STOPPED)
                || (mirror.hasEveryTopic() && mirror.partitions().stream().allMatch(this::hasCaughtUp));
    }

    private boolean hasCaughtUp(Partition partition) {
        return partition.state() == State.PROMOTED
                || (partition.state() == State.COPYING
                        && partition.copiedOffset() >= firstSourceOffsets.getOrDefault(partition.name(), Long.MAX_VALUE)
                        && partition
                                .lagTime()
                                .filter(lag -> lag.compareTo(MOMENTS) <= 0)
                                .isPresent());
    }
}
