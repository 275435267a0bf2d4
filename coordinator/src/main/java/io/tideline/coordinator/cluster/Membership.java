package io.tideline.coordinator.cluster;

import io.tideline.coordinator.cluster.liveness.Probation;
import io.tideline.coordinator.cluster.liveness.Verdicts;
import io.tideline.coordinator.cluster.store.MetadataStore;
import io.tideline.coordinator.cluster.store.StoreException;
import io.tideline.coordinator.cluster.store.Write;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Member;
import io.tideline.coordinator.cluster.view.Paths;
import io.tideline.coordinator.cluster.view.Registration;
import io.tideline.coordinator.cluster.view.Revision;
import io.tideline.coordinator.cluster.view.Values;
import io.tideline.coordinator.cluster.view.Versioned;
import io.tideline.replication.state.FeatureLevel;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/**
 * The lifecycle of one broker process in ZooKeeper: it decides when to register, to register again after being fenced,
 * and to become the controller. It recognises its own writes by the incarnation id and the session in the metadata, so
 * it never needs to know whether a write was answered.
 */
final class Membership {
    private final Probation probation;
    private Registration self;

    /**
     * @param self this broker's registration, whose epoch is filled in each time that it registers
     */
    Membership(Registration self, Probation probation) {
        this.probation = probation;
        this.self = self;
    }

    static List<Write> createCluster(String clusterId) {
        List<Write> writes = new ArrayList<>();
        writes.add(Write.Create.persistent(Paths.CLUSTER, Values.cluster(clusterId, FeatureLevel.LATEST)));
        writes.add(Write.Create.persistent(Paths.CONTROLLER, Values.controller(OptionalLong.empty())));
        writes.add(Write.Create.persistent(Paths.BROKER_EPOCH, Values.lastBrokerEpoch(0)));
        writes.add(Write.Create.persistent(Paths.REVISION, Values.of(Revision.NONE)));
        Paths.FOLDERS.forEach(folder -> writes.add(Write.Create.persistent(folder, Values.marker())));
        return writes;
    }

    void setStopping(boolean stopping) {
        self = self.withStopping(stopping);
    }

    void setDirectories(String directoryId) {
        self = self.withDirectories(directoryId);
    }

    void setSuspects(Set<Long> epochs) {
        self = self.withSuspects(epochs);
    }

    /**
     * Returns the next ZooKeeper transaction, which is empty if there is nothing to do but wait.
     *
     * @throws CannotJoinException if another broker has this id
     */
    List<Write> next(ClusterView view, long session) {
        Versioned<Registration> stored = view.registrations().get(self.id());
        if (stored == null) {
            return register(view, List.of());
        }
        Registration current = stored.value();
        String path = Paths.registration(self.id());
        List<Write> deleteCurrent = List.of(new Write.Delete(path, stored.version()));
        boolean fenced = view.hasStatus(current, Member.Status.FENCED);
        if (!isOwn(current)) {
            checkIsPredecessor(current);
            // Once this broker's previous process is fenced, there is no need to wait for its session to expire.
            return fenced ? register(view, deleteCurrent) : List.of();
        }
        if (!Long.valueOf(session).equals(view.sessions().get(self.id()))) {
            // The registration is this process's, but it would vanish with an earlier session.
            return register(view, deleteCurrent);
        }
        List<Write> update = update(stored);
        if (!update.isEmpty()) {
            return update;
        }
        if (fenced) {
            boolean mayReturn = probation.hasElapsed(current.epoch()) && !Verdicts.isCondemned(current, view);
            return mayReturn ? register(view, deleteCurrent) : List.of();
        }
        return claimController(current, view);
    }

    /** Updates the stored registration, if it is this process's and out of date. It needs no metadata image. */
    List<Write> update(Versioned<Registration> stored) {
        Registration wanted = self.withEpoch(stored.value().epoch());
        return isOwn(stored.value()) && !wanted.equals(stored.value())
                ? List.of(new Write.Update(Paths.registration(self.id()), Values.of(wanted), stored.version()))
                : List.of();
    }

    /** Deletes the registration that this process's session holds, if there is one. It needs no metadata image. */
    void deregister(MetadataStore store) throws StoreException {
        String path = Paths.registration(self.id());
        Optional<MetadataStore.Node> stored = store.read(List.of(path)).get(0);
        if (stored.isPresent() && stored.get().owner() == store.session()) {
            store.write(List.of(new Write.Delete(path, stored.get().version())));
        }
    }

    /**
     * Runs for controller if there is none, or it is confirmed dead. The same write fences the old controller, so that
     * it cannot take over again.
     */
    private static List<Write> claimController(Registration candidate, ClusterView view) {
        String value = Values.controller(OptionalLong.of(candidate.epoch()));
        List<Write> writes = new ArrayList<>(List.of(
                new Write.Update(Paths.CONTROLLER, value, view.controllerNode().epoch())));
        Optional<Registration> holder = view.controller();
        if (holder.isEmpty()) {
            return writes;
        }
        if (candidate.suspects().contains(holder.get().epoch())
                && view.isAdmitted(candidate)
                && view.isAdmitted(holder.get())
                && Verdicts.isCondemned(holder.get(), view)) {
            writes.addAll(Verdicts.fence(holder.get(), view));
            return writes;
        }
        return List.of();
    }

    /** This process's registration, once the controller has stored all that follows from it. */
    Optional<Registration> admitted(ClusterView view) {
        return view.registration(self.id()).filter(current -> isOwn(current) && view.isAdmitted(current));
    }

    boolean isKnown(ClusterView view) {
        return view.isRunKnown(self);
    }

    boolean isController(ClusterView view) {
        return view.controller().filter(this::isOwn).isPresent();
    }

    boolean isHandoffComplete(ClusterView view) {
        return view.registration(self.id())
                .filter(current -> isOwn(current) && current.stopping())
                .filter(current -> view.hasStatus(current, Member.Status.STOPPING)
                        || view.hasStatus(current, Member.Status.FENCED))
                .isPresent();
    }

    /** Whether the process that the controller last admitted under this broker id is another one. */
    boolean isAnotherRunAdmitted(ClusterView view) {
        return view.member(self.id())
                .filter(member -> !member.incarnation().equals(self.incarnation()))
                .isPresent();
    }

    /** Another process's registration under this broker id, which keeps this one from registering. */
    Optional<Registration> predecessor(ClusterView view) {
        return view.registration(self.id()).filter(current -> !isOwn(current));
    }

    private boolean isOwn(Registration registration) {
        return registration.incarnation().equals(self.incarnation());
    }

    private void checkIsPredecessor(Registration other) {
        if (!other.sharesAddressOrDirectoriesWith(self)) {
            throw new CannotJoinException("broker.id %d is in use by the broker at %s. Give each broker its own id."
                    .formatted(self.id(), other.grpcAddress()));
        }
    }

    /** Registers with the next broker epoch. It fails, and {@code first} too, if any broker has registered since. */
    private List<Write> register(ClusterView view, List<Write> first) {
        long epoch = view.lastBrokerEpoch().value() + 1;
        List<Write> writes = new ArrayList<>(first);
        writes.add(new Write.Update(
                Paths.BROKER_EPOCH,
                Values.lastBrokerEpoch(epoch),
                view.lastBrokerEpoch().version()));
        writes.add(new Write.Create(Paths.registration(self.id()), Values.of(self.withEpoch(epoch)), true));
        return writes;
    }
}
