package io.tideline.coordinator.cluster.recovery;

import com.google.common.base.Joiner;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.MetadataCache;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.Revision;
import io.tideline.coordinator.cluster.image.WaitingBroker;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.image.ZnodeValues;
import io.tideline.coordinator.cluster.store.MetadataStore;
import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import io.tideline.coordinator.cluster.store.StoreException;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The recovery from a ZooKeeper that has lost data: it keeps this broker from acting there, and carries out
 * {@code cluster recover}. A broker that notices the loss says so in ZooKeeper, so that those whose copies are too old
 * to show it wait too. It belongs to the metadata loop.
 */
public final class MetadataRecovery {
    private static final Logger LOG = LoggerFactory.getLogger(MetadataRecovery.class);

    /** Whether the broker may act on the metadata that it has read. */
    public sealed interface Decision {}

    /** @param superseded whether this broker had acted on metadata that a recovery has since left out */
    public record Proceed(boolean superseded) implements Decision {}

    /** @param reason for an operator */
    public record Wait(String reason) implements Decision {}

    /** The answer to {@code cluster recover}. */
    public sealed interface Outcome {}

    /** Another broker has a newer copy, so the request must go there. */
    public record AskBroker(BrokerRegistration source) implements Outcome {}

    public record Planned(RecoveryPlan plan) implements Outcome {}

    private final BrokerRegistration self;
    private final MetadataStore store;
    private final MetadataCache cache;
    private final MetadataCopy copy;

    public MetadataRecovery(BrokerRegistration self, MetadataStore store, MetadataCache cache, MetadataCopy copy) {
        this.self = self;
        this.store = store;
        this.cache = cache;
        this.copy = copy;
    }

    /**
     * Compares what was just read from ZooKeeper with the local copy, and creates or deletes this broker's
     * {@link WaitingBroker} znode to match.
     *
     * @param clusterId the cluster id of this broker's logs. The tree must not be another cluster's.
     */
    public Decision check(Optional<MetadataImage> found, Optional<String> clusterId)
            throws StoreException, IOException {
        Optional<MetadataImage> known = copy.get();
        Revision.Status status = known.map(seen -> statusOf(seen, found)).orElse(Revision.Status.KEPT);
        Optional<WaitingBroker> reporter = lossReporters(found, clusterId)
                .filter(other -> other.run().id() != self.id())
                .findFirst();
        if (status != Revision.Status.LOST && reporter.isEmpty()) {
            if (cache.waiting().containsKey(self.id())) {
                cache.write(List.of(new StoreWrite.Delete(ZnodePaths.waiting(self.id()), StoreWrite.ANY_VERSION)));
            }
            return new Proceed(status == Revision.Status.SUPERSEDED);
        }
        Optional<Revision> lost = known.filter(seen -> status == Revision.Status.LOST)
                .map(seen -> seen.revision().value());
        announce(new WaitingBroker(self, clusterId, lost));
        String finding = found.isEmpty()
                ? "ZooKeeper holds no cluster"
                : "ZooKeeper's data is older than the copy on broker "
                        + (lost.isPresent() ? self : reporter.orElseThrow().run()).id();
        return new Wait(
                finding
                        + ". The logs are untouched. Check zookeeper.connect; if ZooKeeper has lost data, start every broker and run 'tideline cluster recover'.");
    }

    /** Updates the local copy with metadata that the broker is about to act on. */
    public void accept(MetadataImage view, Proceed decision) throws IOException {
        if (decision.superseded()) {
            copy.setAside();
        }
        copy.update(view);
    }

    /**
     * Plans a recovery, and carries it out if {@code execute}. It blocks.
     *
     * @param without the brokers that the operator knows to be absent
     * @throws ApiException if there is nothing to recover, or if {@code execute} and other brokers are absent
     */
    public Outcome recover(Optional<String> clusterId, Set<Integer> without, boolean execute)
            throws StoreException, IOException {
        BrokerRegistration source =
                sourceAmong(lossReporters(cache.refresh(), clusterId).toList(), without);
        if (!source.incarnation().equals(self.incarnation())) {
            return new AskBroker(source);
        }
        var plan = RecoveryPlan.of(copy.get().orElseThrow(), cache.waiting(), without);
        if (execute) {
            checkNoneAbsent(plan, without);
            LOG.warn("Rebuilding the metadata in ZooKeeper from this broker's copy, as an operator asked");
            TreeWriter.replace(store, plan.rebuilt(self.incarnation() + ".recovery"));
        }
        return new Planned(plan);
    }

    /**
     * The broker whose copy has all that the others' have. Where none does, only the operator knows which history to
     * keep.
     */
    private static BrokerRegistration sourceAmong(List<WaitingBroker> lossReporters, Set<Integer> without) {
        if (lossReporters.isEmpty()) {
            throw new ApiException(
                    ErrorCode.INVALID_REQUEST,
                    "No broker has found ZooKeeper's data lost or out of date, so there is nothing to recover.");
        }
        List<WaitingBroker> allowed = lossReporters.stream()
                .filter(broker -> !without.contains(broker.run().id()))
                .toList();
        WaitingBroker newest = allowed.stream()
                .max(Comparator.comparingLong(
                        broker -> broker.lostRevision().orElseThrow().number()))
                .orElseThrow(() -> new ApiException(
                        ErrorCode.INVALID_REQUEST, "--without names every broker that has a copy to recover from."));
        List<Integer> diverged = allowed.stream()
                .filter(broker -> newest.lostRevision()
                                .orElseThrow()
                                .statusOf(broker.lostRevision().orElseThrow())
                        == Revision.Status.LOST)
                .map(broker -> broker.run().id())
                .toList();
        if (!diverged.isEmpty()) {
            throw new ApiException(
                    ErrorCode.INVALID_REQUEST,
                    ("The metadata of broker %d and of brokers %s went separate ways, as when a broker has run on a restored backup."
                                    + " Nothing was changed. Name the brokers whose metadata is to be dropped with --without.")
                            .formatted(newest.run().id(), diverged));
        }
        return newest.run();
    }

    private static void checkNoneAbsent(RecoveryPlan plan, Set<Integer> without) {
        Set<Integer> absent = plan.absentBrokers();
        if (!without.containsAll(absent)) {
            throw new ApiException(
                    ErrorCode.INVALID_REQUEST,
                    ("Brokers %s are down or on other disks, and may have newer metadata. Nothing was changed. Start them, or if they"
                                    + " are lost, add --without %s.")
                            .formatted(absent, Joiner.on(',').join(absent)));
        }
    }

    /** This cluster's waiting brokers whose copies have what ZooKeeper lacks, unless a recovery has dealt with that. */
    private Stream<WaitingBroker> lossReporters(Optional<MetadataImage> found, Optional<String> clusterId) {
        Optional<String> cluster = clusterId.or(() -> found.map(MetadataImage::clusterId));
        long recoveredAt =
                found.map(view -> view.revision().value().recoveredAt()).orElse(0L);
        return cache.waiting().values().stream()
                .filter(broker -> cluster.isEmpty() || cluster.equals(broker.clusterId()))
                .filter(broker -> broker.lostRevision()
                        .filter(lost -> lost.number() >= recoveredAt)
                        .isPresent());
    }

    private static Revision.Status statusOf(MetadataImage seen, Optional<MetadataImage> found) {
        if (found.isEmpty() || lacksNodesOf(seen, found.get())) {
            return Revision.Status.LOST;
        }
        return found.get().revision().value().statusOf(seen.revision().value());
    }

    /** Whether znodes were deleted by hand: a controller raises the revision with whatever it deletes. */
    private static boolean lacksNodesOf(MetadataImage seen, MetadataImage found) {
        return found.revision().value().equals(seen.revision().value())
                && (!found.topics().keySet().containsAll(seen.topics().keySet())
                        || found.settings().byOwner().size()
                                < seen.settings().byOwner().size()
                        || found.mirrors().size() < seen.mirrors().size()
                        || found.access().acls().size() < seen.access().acls().size()
                        || found.access().credentials().size()
                                < seen.access().credentials().size());
    }

    /** Writes this broker's waiting znode. It replaces an earlier process's or session's, but not another broker's. */
    private void announce(WaitingBroker wanted) throws StoreException {
        WaitingBroker other = cache.waiting().get(self.id());
        if (other != null && !other.run().sharesAddressOrDirectoriesWith(self)) {
            return;
        }
        String path = ZnodePaths.waiting(self.id());
        List<Optional<Node>> stored = store.read(List.of(ZnodePaths.RECOVERY, path));
        if (stored.get(1).equals(Optional.of(new Node(ZnodeValues.of(wanted), 0, store.session())))) {
            return;
        }
        List<StoreWrite> writes = new ArrayList<>();
        if (stored.get(0).isEmpty()) {
            writes.add(StoreWrite.Create.persistent(ZnodePaths.RECOVERY, ZnodeValues.marker()));
        }
        stored.get(1).ifPresent(old -> writes.add(new StoreWrite.Delete(path, old.version())));
        writes.add(new StoreWrite.Create(path, ZnodeValues.of(wanted), true));
        cache.write(writes);
    }
}
