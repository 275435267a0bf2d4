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
 * Decides what one run of a broker writes about itself. It recognises its own work by the incarnation and the session in
 * the view, so it never needs to know whether a write was answered.
 */
final class Membership {
    private final Probation probation;
    private Registration self;

    /** @param self its epoch is filled in at each registration */
    Membership(Registration self, Probation probation) {
        this.probation = probation;
        this.self = self;
    }

    static List<Write> foundCluster(String clusterId) {
        List<Write> writes = new ArrayList<>();
        writes.add(Write.Create.persistent(Paths.CLUSTER, Values.cluster(clusterId, FeatureLevel.LATEST)));
        writes.add(Write.Create.persistent(Paths.CONTROLLER, Values.seat(OptionalLong.empty())));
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
     * The next transaction, or none if all is as it should be or can only be waited for.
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
            // Once the cluster too has given our predecessor up, its session need not be waited out.
            return fenced ? register(view, deleteCurrent) : List.of();
        }
        if (!Long.valueOf(session).equals(view.sessions().get(self.id()))) {
            // Ours, but it would vanish with a session that we have given up.
            return register(view, deleteCurrent);
        }
        List<Write> update = update(stored);
        if (!update.isEmpty()) {
            return update;
        }
        if (fenced) {
            boolean mayReturn = probation.isServed(current.epoch()) && !Verdicts.isCondemned(current, view);
            return mayReturn ? register(view, deleteCurrent) : List.of();
        }
        return claimSeat(current, view);
    }

    /** Brings this run's stored registration up to date, if that is one and is not. It needs no view. */
    List<Write> update(Versioned<Registration> stored) {
        Registration wanted = self.withEpoch(stored.value().epoch());
        return isOwn(stored.value()) && !wanted.equals(stored.value())
                ? List.of(new Write.Update(Paths.registration(self.id()), Values.of(wanted), stored.version()))
                : List.of();
    }

    /** Ends the registration that this run's session holds, if there is one. It needs no view. */
    void deregister(MetadataStore store) throws StoreException {
        String path = Paths.registration(self.id());
        Optional<MetadataStore.Node> stored = store.read(List.of(path)).get(0);
        if (stored.isPresent() && stored.get().owner() == store.session()) {
            store.write(List.of(new Write.Delete(path, stored.get().version())));
        }
    }

    /** If it is vacant, or its holder is condemned. The same write fences that holder, so it cannot strike back. */
    private static List<Write> claimSeat(Registration claimant, ClusterView view) {
        String seat = Values.seat(OptionalLong.of(claimant.epoch()));
        List<Write> writes = new ArrayList<>(
                List.of(new Write.Update(Paths.CONTROLLER, seat, view.seat().epoch())));
        Optional<Registration> holder = view.controller();
        if (holder.isEmpty()) {
            return writes;
        }
        if (claimant.suspects().contains(holder.get().epoch())
                && view.isAdmitted(claimant)
                && view.isAdmitted(holder.get())
                && Verdicts.isCondemned(holder.get(), view)) {
            writes.addAll(Verdicts.fence(holder.get(), view));
            return writes;
        }
        return List.of();
    }

    /** This run's registration, once the controller has stored all that follows from it. */
    Optional<Registration> admitted(ClusterView view) {
        return view.registration(self.id()).filter(current -> isOwn(current) && view.isAdmitted(current));
    }

    boolean isKnown(ClusterView view) {
        return view.isRunKnown(self);
    }

    boolean isController(ClusterView view) {
        return view.controller().filter(this::isOwn).isPresent();
    }

    boolean isRelieved(ClusterView view) {
        return view.registration(self.id())
                .filter(current -> isOwn(current) && current.stopping())
                .filter(current -> view.hasStatus(current, Member.Status.STOPPING)
                        || view.hasStatus(current, Member.Status.FENCED))
                .isPresent();
    }

    /** Whether the controller's last word on this broker id is about another process. */
    boolean isAnotherRunAdmitted(ClusterView view) {
        return view.member(self.id())
                .filter(member -> !member.incarnation().equals(self.incarnation()))
                .isPresent();
    }

    /** What keeps this broker from registering, if anything does. */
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

    /** The counter's version also guards {@code first}: it fails if anyone has registered since the view. */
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
