package io.tideline.server.mirror.promote;

import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.model.PartitionName;
import io.tideline.replication.state.CopyState;
import io.tideline.v1.MirrorPartitionStatus;
import io.tideline.v1.PromoteMirrorResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The sentences with which a promotion answers an operator. */
final class PromotionReport {
    private static final int MAX_SENTENCES = 50;

    private PromotionReport() {}

    static PromoteMirrorResponse refused(PromotionChecks checks) {
        return PromoteMirrorResponse.newBuilder()
                .addAllObstacles(firstOf(checks.obstacles()))
                .setWorthWaiting(checks.isWorthWaiting())
                .build();
    }

    /**
     * @param topics as they are after the promotion
     * @param before what the leaders reported before it
     */
    static PromoteMirrorResponse promoted(
            List<TopicImage> topics, Map<PartitionName, MirrorPartitionStatus> before, boolean forced) {
        List<String> warnings = new ArrayList<>();
        if (forced) {
            warnings.add(
                    "The source was not asked. Its latest records and group offsets may be missing, and a transaction"
                            + " may be whole in one partition and not in another.");
        }
        for (TopicImage topic : topics) {
            for (int partition = 0; partition < topic.partitions().size(); partition++) {
                PartitionName name = topic.partitionName(partition);
                describe(name, topic.partitions().get(partition).copy(), before.get(name), warnings);
            }
        }
        return PromoteMirrorResponse.newBuilder()
                .addAllPromoted(topics.stream().map(TopicImage::name).toList())
                .addAllWarnings(firstOf(warnings))
                .build();
    }

    private static void describe(
            PartitionName name, CopyState copy, @Nullable MirrorPartitionStatus before, List<String> warnings) {
        if (copy.skippedOffsets() > 0) {
            warnings.add("%s never had %d offsets, which the source deleted before they were copied."
                    .formatted(name, copy.skippedOffsets()));
        }
        if (copy.stopReason().isPresent()) {
            warnings.add("%s had stopped, and may differ from the source.".formatted(name));
        }
        CopyState.End end = copy.end().orElse(null);
        if (end == null) {
            warnings.add("%s takes writes once it has a leader and enough replicas in sync.".formatted(name));
            return;
        }
        if (before != null && before.getSourceOffset() > end.offset()) {
            warnings.add("%s lacks offsets %d to %d, which the source was known to have."
                    .formatted(name, end.offset(), before.getSourceOffset() - 1));
        } else if (before != null && before.getLagMs() > 0) {
            warnings.add("%s ends at offset %d, and may lack what the source took in the last %d s."
                    .formatted(name, end.offset(), (before.getLagMs() + 999) / 1_000));
        }
        if (end.openTransactions() > 0) {
            warnings.add("%s had open transactions, which are aborted: %d.".formatted(name, end.openTransactions()));
        }
    }

    private static List<String> firstOf(List<String> sentences) {
        if (sentences.size() <= MAX_SENTENCES) {
            return sentences;
        }
        List<String> first = new ArrayList<>(sentences.subList(0, MAX_SENTENCES));
        first.add("There are %d more.".formatted(sentences.size() - MAX_SENTENCES));
        return first;
    }
}
