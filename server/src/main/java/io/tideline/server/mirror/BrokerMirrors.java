package io.tideline.server.mirror;

import io.tideline.coordinator.cluster.controller.Controller;
import io.tideline.coordinator.cluster.controller.CreateMirror;
import io.tideline.coordinator.cluster.controller.DeleteMirror;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.MirrorDefinition;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.server.group.GroupOperations;
import io.tideline.server.mirror.copy.MirrorFetchers;
import io.tideline.server.mirror.plan.MirrorPlanner;
import io.tideline.server.mirror.promote.PromotionAttempt;
import io.tideline.server.mirror.source.SourceConfig;
import io.tideline.server.mirror.sync.MirrorPeers;
import io.tideline.server.mirror.sync.MirrorSynchronizer;
import io.tideline.server.mirror.sync.MirrorTarget;
import io.tideline.server.mirror.sync.TopicSelection;
import io.tideline.server.mirror.verify.MirrorVerifier;
import io.tideline.server.platform.BrokerConfig;
import io.tideline.server.platform.Platform;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.PromoteMirrorRequest;
import io.tideline.v1.PromoteMirrorResponse;
import java.util.OptionalLong;
import java.util.concurrent.Semaphore;

/**
 * The mirrors of one broker: the copying on the partitions that it leads, and, if it is the controller, an operator's
 * changes. Any thread may call it. Nothing here checks rights.
 */
public final class BrokerMirrors {
    /** Each holds connections to its source for some seconds. */
    private static final int PROMOTIONS_AT_ONCE = 4;

    private final int brokerId;
    private final PromotionAttempt.Host host;
    private final MirrorFetchers fetchers;
    private final MirrorPeers peers;
    private final MirrorSynchronizer sync;
    private final MirrorPlanner planner;
    private final MirrorVerifier verifier;
    private final Semaphore promotions = new Semaphore(PROMOTIONS_AT_ONCE);

    public BrokerMirrors(
            BrokerConfig config,
            Platform platform,
            PartitionRouter partitions,
            Controller controller,
            GroupOperations groups,
            MirrorFetchers fetchers) {
        this.brokerId = config.id();
        this.fetchers = fetchers;
        this.peers = new MirrorPeers(
                partitions::view,
                groups,
                platform,
                mirror -> fetchers.statuses(mirror).values());
        var target = new MirrorTarget(config, platform, partitions::view, controller::submit, peers);
        this.sync = new MirrorSynchronizer(target, platform.sources());
        this.planner = new MirrorPlanner(target, platform.sources());
        this.verifier = new MirrorVerifier(
                target, platform.sources(), partitions, platform.threads().timeLookups(), platform.clock());
        this.host = new PromotionAttempt.Host(
                partitions::view,
                controller,
                sync,
                platform.sources(),
                platform.threads().loops().get(0));
        partitions.onEachView(sync::onView);
    }

    public MirrorFetchers fetchers() {
        return fetchers;
    }

    public MirrorPeers peers() {
        return peers;
    }

    public MirrorSynchronizer sync() {
        return sync;
    }

    public MirrorPlanner planner() {
        return planner;
    }

    public MirrorVerifier verifier() {
        return verifier;
    }

    /** Stores a mirror whose source the caller has checked. It may be repeated. */
    public void create(
            String name,
            SourceConfig source,
            String sourceClusterId,
            String topics,
            OptionalLong bytesPerSecond,
            Reply<MetadataImage> reply) {
        reply.survives(() -> {
            new TopicSelection(topics);
            var mirror = new MirrorDefinition(
                    name, source.bootstrap(), source.settings(), sourceClusterId, topics, bytesPerSecond, false);
            host.controller().submit(new CreateMirror(mirror), Controller.DEFAULT_TIMEOUT_MS, reply);
        });
    }

    /** As {@link DeleteMirror}. */
    public void delete(String name, Reply<MetadataImage> reply) {
        host.controller().submit(new DeleteMirror(name), Controller.DEFAULT_TIMEOUT_MS, reply);
    }

    /** Makes one {@link PromotionAttempt}. */
    public void promote(PromoteMirrorRequest request, Reply<PromoteMirrorResponse> reply) {
        if (!promotions.tryAcquire()) {
            reply.fail(new ApiException(ErrorCode.UNAVAILABLE, "Other promotions are under way. Retry."));
            return;
        }
        Reply<PromoteMirrorResponse> released = Reply.of(
                response -> {
                    promotions.release();
                    reply.ok(response);
                },
                failure -> {
                    promotions.release();
                    reply.fail(failure);
                });
        released.survives(() -> {
            if (host.view()
                    .get()
                    .controller()
                    .filter(controller -> controller.id() == brokerId)
                    .isEmpty()) {
                throw new ApiException(ErrorCode.NOT_CONTROLLER, "This broker is not the controller.");
            }
            new PromotionAttempt(host, request, released).start();
        });
    }

    /** Closes the connections to every source. */
    public void stop() {
        fetchers.close();
        sync.stop();
        verifier.stop();
    }
}
