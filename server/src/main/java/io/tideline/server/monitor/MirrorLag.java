package io.tideline.server.monitor;

import io.tideline.v1.MirrorPartitionStatus;
import java.util.List;
import java.util.stream.Stream;

/** The lag of some mirrored partitions together, as far as their leaders know it. */
record MirrorLag(List<MirrorPartitionStatus> statuses) {
    long records() {
        return missingIn(statuses.stream().filter(status -> !isPromoted(status)));
    }

    long millis() {
        return statuses.stream()
                .mapToLong(MirrorPartitionStatus::getLagMs)
                .max()
                .orElse(0);
    }

    long writtenAfterPromotion() {
        return missingIn(statuses.stream().filter(MirrorLag::isPromoted));
    }

    long stopped() {
        return statuses.stream()
                .filter(status -> status.getState() == MirrorPartitionStatus.State.STATE_STOPPED)
                .count();
    }

    private static boolean isPromoted(MirrorPartitionStatus status) {
        return status.getState() == MirrorPartitionStatus.State.STATE_PROMOTED;
    }

    private static long missingIn(Stream<MirrorPartitionStatus> some) {
        return some.mapToLong(status -> Math.max(0, status.getSourceOffset() - status.getCopiedOffset()))
                .sum();
    }
}
