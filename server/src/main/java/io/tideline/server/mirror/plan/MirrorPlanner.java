package io.tideline.server.mirror.plan;

import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceConfig;
import io.tideline.server.mirror.sync.LoopFutures;
import io.tideline.server.mirror.sync.MirrorTarget;
import io.tideline.server.mirror.sync.TopicSelection;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.PlanMirrorResponse;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The maker of plans for mirrors. A plan changes nothing on either side. Any thread may call it. */
public final class MirrorPlanner {
    /** Each plan has a thread and connections of its own. */
    private static final int MAX_PLANS = 8;

    private final MirrorTarget target;
    private final SourceCluster.Connector sources;
    // Owned by the target's loop.
    private int plans;

    public MirrorPlanner(MirrorTarget target, SourceCluster.Connector sources) {
        this.target = target;
        this.sources = sources;
    }

    /**
     * @param topics a regular expression, or empty for all
     * @param mirror the name of the mirror that is about to be created, which takes up the topics that it had before
     * @param reply fails with {@code INVALID_REQUEST} if the source cannot be read at all. The source's own code would make
     *     a client retry, or doubt its own login
     */
    public void plan(SourceConfig config, String topics, Optional<String> mirror, Reply<PlanMirrorResponse> reply) {
        target.futures().run(() -> plan(config, new TopicSelection(topics), mirror), reply);
    }

    private CompletableFuture<PlanMirrorResponse> plan(
            SourceConfig config, TopicSelection selection, Optional<String> mirror) {
        if (plans >= MAX_PLANS) {
            throw new ApiException(ErrorCode.UNAVAILABLE, "Too many plans are being made. Retry.");
        }
        long startMs = target.nowMs();
        SourceCluster source = sources.open(config);
        plans++;
        return target.futures()
                .call(source::metadata)
                .exceptionally(thrown -> {
                    throw new ApiException(
                            ErrorCode.INVALID_REQUEST,
                            LoopFutures.failureOf(thrown).getMessage());
                })
                .thenCompose(metadata -> new SourceSurvey(source, target, metadata, selection, startMs).run(mirror))
                .whenComplete((plan, failure) -> {
                    plans--;
                    source.close();
                });
    }
}
