package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.liveness.Verdicts;
import io.tideline.coordinator.cluster.store.Write;
import io.tideline.coordinator.cluster.store.WriteBatches;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Member;
import io.tideline.coordinator.cluster.view.Paths;
import io.tideline.coordinator.cluster.view.Registration;
import io.tideline.coordinator.cluster.view.Revision;
import io.tideline.coordinator.cluster.view.Values;
import io.tideline.coordinator.cluster.view.Versioned;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.replication.loop.Loop;
import io.tideline.replication.loop.Reply;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.Proposal;
import io.tideline.v1.ErrorCode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The controller's state machine, which decides what to write to ZooKeeper next: fencing, leader elections, ISR changes
 * and admin requests. Any thread may submit requests; {@link #plan} runs on its loop.
 */
public final class Controller {
    private static final Logger LOG = LoggerFactory.getLogger(Controller.class);
    private static final int MAX_WAITING_PROPOSALS = 100_000;

    /** @param returnLeadersAfter how long a partition stays with another leader once its preferred one is in sync */
    public record Policy(int defaultMinInSync, Optional<Duration> returnLeadersAfter) {}

    private final Policy policy;
    private final Loop loop;
    private final Runnable wake;
    private final AdminRequests adminRequests;
    // One AlterPartition request per partition is enough: storing it makes the others stale, and senders retry.
    private final Map<PartitionName, Proposed> proposals = new ConcurrentHashMap<>();
    private Loop.@Nullable Timer returnTimer;
    private boolean returnDue;

    /** @param wake asks for a call to {@link #plan} or {@link #standDown} */
    public Controller(Policy policy, Loop loop, Runnable wake) {
        this.policy = policy;
        this.loop = loop;
        this.wake = wake;
        this.adminRequests = new AdminRequests(loop);
    }

    /** Queues the request, and answers with metadata that shows the change. */
    public void submit(AdminRequest request, Reply<ClusterView> reply) {
        adminRequests.add(request, reply);
        wake.run();
    }

    public void propose(int broker, long brokerEpoch, List<Proposal> received) {
        for (Proposal proposal : received) {
            if (proposals.size() < MAX_WAITING_PROPOSALS) {
                proposals.merge(
                        proposal.partition(),
                        new Proposed(broker, brokerEpoch, proposal),
                        (first, second) -> first.proposal().baseVersion()
                                        > second.proposal().baseVersion()
                                ? first
                                : second);
            }
        }
        wake.run();
    }

    /**
     * Returns the ZooKeeper transactions to run next, in order, stopping at the first that fails. Each checks the
     * controller epoch of {@code view}, so none can succeed once another broker is the controller.
     */
    public List<List<Write>> plan(ClusterView view) {
        Optional<Registration> condemned = Verdicts.nextToFence(view);
        if (condemned.isPresent() && !condemned.equals(view.controller())) {
            return underEpoch(fence(condemned.get(), view), view);
        }
        List<Write> writes = partitionWrites(view);
        // Broker states are written last, so a broker that sees itself admitted has seen its partitions change too.
        writes.addAll(memberWrites(view));
        if (writes.isEmpty()) {
            writes.addAll(FeatureLevelUpgrade.next(view));
        }
        if (writes.isEmpty()) {
            view.orphans().forEach(orphan -> writes.add(new Write.Delete(orphan.value(), orphan.version())));
        }
        if (writes.isEmpty()) {
            writes.addAll(adminRequests.next(view, policy.defaultMinInSync()));
        }
        return underEpoch(writes, view);
    }

    /** Drops all waiting requests, because this broker is not the controller. */
    public void standDown() {
        proposals.clear();
        adminRequests.failAll(new Failure(ErrorCode.NOT_CONTROLLER, "This broker is not the controller."));
    }

    public void onStoreUnavailable(String reason) {
        adminRequests.failUnattempted(new Failure(ErrorCode.UNAVAILABLE, "Nothing can be changed now. " + reason));
    }

    /** Fences a broker and elects new leaders in the same transaction, which saves clients a ZooKeeper round trip. */
    private List<Write> fence(Registration condemned, ClusterView view) {
        LOG.warn("Fencing broker {}, which most others have lost touch with", condemned.id());
        List<Write> writes = new ArrayList<>(Verdicts.fence(condemned, view));
        ClusterView after = view.withMember(Verdicts.asFenced(condemned, view));
        if (Verdicts.nextToFence(after).isEmpty()) {
            writes.addAll(partitionWrites(after));
        }
        return writes;
    }

    private List<Write> partitionWrites(ClusterView view) {
        PartitionPass pass = new PartitionPass(view, takeProposals(), returnDue);
        returnDue = false;
        List<Write> writes = pass.run(policy.defaultMinInSync());
        if (pass.hasLeadersToReturn()) {
            scheduleReturn();
        }
        return writes;
    }

    private static List<Write> memberWrites(ClusterView view) {
        List<Write> writes = new ArrayList<>();
        view.members().forEach((id, stored) -> {
            Member was = stored.value();
            Member is = view.registration(id)
                    .map(registration -> memberFor(registration, view))
                    .orElse(was.withStatus(Member.Status.GONE));
            boolean staysFenced = was.status() == Member.Status.FENCED
                    && is.epoch() == was.epoch()
                    && is.status() != Member.Status.GONE;
            if (!is.equals(was) && !staysFenced) {
                LOG.info("Broker {} is {} in epoch {}", id, is.status(), is.epoch());
                writes.add(new Write.Update(Paths.member(id), Values.of(is), stored.version()));
            }
        });
        view.registrations().values().stream()
                .map(Versioned::value)
                .filter(registration -> view.member(registration.id()).isEmpty())
                .map(registration -> memberFor(registration, view))
                .forEach(member -> writes.add(Write.Create.persistent(Paths.member(member.id()), Values.of(member))));
        return writes;
    }

    private static Member memberFor(Registration registration, ClusterView view) {
        Member.Status status = registration.stopping() ? Member.Status.STOPPING : Member.Status.ACTIVE;
        return new Member(
                registration.id(),
                registration.epoch(),
                registration.incarnation(),
                status,
                view.level().isAtLeast(FeatureLevel.V2) ? registration.directories() : Set.of());
    }

    private Map<PartitionName, Proposed> takeProposals() {
        Map<PartitionName, Proposed> taken = new HashMap<>(proposals);
        taken.forEach(proposals::remove);
        return taken;
    }

    private void scheduleReturn() {
        if (returnTimer == null && policy.returnLeadersAfter().isPresent()) {
            returnTimer = loop.schedule(policy.returnLeadersAfter().get().toMillis(), () -> {
                returnTimer = null;
                returnDue = true;
                wake.run();
            });
        }
    }

    private static List<List<Write>> underEpoch(List<Write> writes, ClusterView view) {
        return WriteBatches.split(writes, index -> headOf(index, view));
    }

    /** The first writes of each transaction, which check the controller epoch and raise the metadata revision. */
    private static List<Write> headOf(int transaction, ClusterView view) {
        Write check = new Write.Check(Paths.CONTROLLER, view.controllerNode().epoch());
        if (!view.level().isAtLeast(FeatureLevel.V2)) {
            return List.of(check);
        }
        String term = view.controller().orElseThrow().incarnation() + "."
                + view.controllerNode().epoch();
        Revision revision = view.revision().value();
        for (int i = 0; i <= transaction; i++) {
            revision = revision.next(term);
        }
        return List.of(
                check,
                new Write.Update(
                        Paths.REVISION, Values.of(revision), view.revision().version() + transaction));
    }
}
