package io.tideline.server.mirror.sync;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.MirrorDefinition;
import io.tideline.loop.CoalescedTask;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.MirrorPartitionStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The owner of every mirror's {@link SyncRounds}, which run while this broker is the controller. Any thread may call it. */
public final class MirrorSynchronizer {
    private static final Logger LOG = LoggerFactory.getLogger(MirrorSynchronizer.class);

    private final MirrorTarget target;
    private final SourceCluster.Connector sources;
    private final Loop loop;
    private final Map<String, SyncRounds> running = new ConcurrentHashMap<>();
    private final CoalescedTask reconciliation;

    // Owned by the loop.
    private int controllerEpoch;
    private long serial;
    private boolean stopped;

    public MirrorSynchronizer(MirrorTarget target, SourceCluster.Connector sources) {
        this.target = target;
        this.sources = sources;
        this.loop = target.futures().loop();
        this.reconciliation = new CoalescedTask(loop, this::reconcile);
    }

    /** Call it once the target's view has changed. */
    public void onView() {
        if (!running.isEmpty() || !target.view().mirrors().isEmpty()) {
            reconciliation.request();
        }
    }

    public void stop() {
        loop.execute(() -> {
            stopped = true;
            running.values().forEach(SyncRounds::stop);
            running.clear();
        });
    }

    /** Empty unless this broker is the controller, and the mirror exists. */
    public Optional<SyncStatus> statusOf(String mirror) {
        return Optional.ofNullable(running.get(mirror)).map(SyncRounds::status);
    }

    /** Asks the leaders of the mirror's partitions how far they are. One whose leader does not answer is left out. */
    public void progress(String mirror, Reply<Map<PartitionName, MirrorPartitionStatus>> reply) {
        target.futures().run(() -> target.progress(mirror), reply);
    }

    /**
     * Copies the settings of these topics, the ACLs and the groups' offsets, as the source has them after this call began.
     *
     * @param reply gets a sentence for each thing that could not be copied yet, such as an offset in an open transaction
     */
    public void finalCopy(String mirror, Set<String> topics, Reply<List<String>> reply) {
        loop.execute(() -> {
            SyncRounds rounds = running.get(mirror);
            if (rounds == null) {
                reply.fail(new ApiException(
                        ErrorCode.NOT_CONTROLLER, "This broker is not running mirror '" + mirror + "'."));
            } else {
                rounds.finalCopy(topics, reply);
            }
        });
    }

    private void reconcile() {
        MetadataImage view = target.view();
        boolean leads = !stopped
                && view.controller()
                        .filter(broker -> broker.id() == target.config().id())
                        .isPresent();
        Map<String, MirrorDefinition> wanted = leads ? view.mirrors() : Map.of();
        // What rounds remember is void if another controller has had its turn since.
        boolean sameTerm = controllerEpoch == view.controllerNode().epoch();
        controllerEpoch = view.controllerNode().epoch();
        new TreeMap<>(running).forEach((name, rounds) -> {
            if (!sameTerm || !rounds.serves(wanted.get(name))) {
                running.remove(name);
                rounds.stop();
            }
        });
        wanted.values().stream()
                .filter(mirror -> !running.containsKey(mirror.name()))
                .forEach(this::start);
    }

    private void start(MirrorDefinition mirror) {
        try {
            var rounds = new SyncRounds(mirror, sources, target, () -> ++serial);
            running.put(mirror.name(), rounds);
            rounds.startRound();
        } catch (ApiException unusable) {
            LOG.error("This broker cannot run {}: {}", mirror, unusable.getMessage());
        }
    }
}
