package io.tideline.coordinator.transaction;

import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.internal.FindOwedRequest;
import io.tideline.internal.FindOwedResponse;
import io.tideline.log.producer.ActiveProducer;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.replication.Leader;
import io.tideline.replication.loop.Loop;
import io.tideline.replication.loop.Reply;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Aborts the transactions on this broker's partitions that no coordinator will end. An unclean election leaves them,
 * when it loses a marker or the end of the transaction log, and each would hold the last stable offset back for ever.
 *
 * <p>A coordinator lists a partition from before the transaction's first write there until its marker is committed. So
 * a transaction is an orphan if it is open both before and after every coordinator has denied it. A partition does not
 * know transactional ids, and therefore has to ask them all.
 */
public final class OrphanSweep {
    private static final Logger LOG = LoggerFactory.getLogger(OrphanSweep.class);

    public static final long INTERVAL_MS = 60_000;

    /** Only a transaction without a write for this long is asked about. */
    public static final long QUIET_MS = 300_000;

    /** Any more wait for a later round. */
    private static final int MAX_SUSPECTS = 10_000;

    private record Suspect(PartitionName partition, ActiveProducer producer) {}

    private final int brokerId;
    private final String transactionLog;
    private final BiConsumer<PartitionName, Consumer<Leader>> ifLeading;
    private final TransactionNetwork network;
    private final InstantSource clock;
    private final Loop loop;
    private final List<Suspect> suspects = new ArrayList<>();
    private volatile @Nullable ClusterView view;

    /** @param ifLeading runs an action on the partition's loop, if this broker leads it */
    public OrphanSweep(
            int brokerId,
            String transactionLog,
            BiConsumer<PartitionName, Consumer<Leader>> ifLeading,
            TransactionNetwork network,
            InstantSource clock,
            Loop loop) {
        this.brokerId = brokerId;
        this.transactionLog = transactionLog;
        this.ifLeading = ifLeading;
        this.network = network;
        this.clock = clock;
        this.loop = loop;
    }

    public void onView(ClusterView next) {
        boolean isFirst = view == null;
        view = next;
        if (isFirst) {
            loop.schedule(INTERVAL_MS, this::sweep);
        }
    }

    /** Asks about those that the last round found, and looks again. */
    private void sweep() {
        loop.schedule(INTERVAL_MS, this::sweep);
        ClusterView current = Objects.requireNonNull(view);
        Topic homes = current.topics().get(transactionLog);
        if (homes == null) {
            return;
        }
        if (!suspects.isEmpty()) {
            new Inquest(List.copyOf(suspects), homes.partitions().size()).ask(homes, current);
            suspects.clear();
        }
        for (Topic topic : current.topics().values()) {
            for (int index = 0; index < topic.partitions().size(); index++) {
                if (topic.partitions().get(index).leader().equals(OptionalInt.of(brokerId))) {
                    PartitionName name = topic.partitionName(index);
                    ifLeading.accept(name, leader -> inspect(name, leader));
                }
            }
        }
    }

    /** On the partition's loop. */
    private void inspect(PartitionName name, Leader leader) {
        if (leader.reads().lastStableOffset() >= leader.reads().highWatermark()) {
            return;
        }
        long cutoffMs = clock.millis() - QUIET_MS;
        List<Suspect> quiet = leader.transactions().producers().stream()
                .filter(producer -> producer.transactionStart().isPresent() && producer.lastSeenMs() <= cutoffMs)
                .map(producer -> new Suspect(name, producer))
                .toList();
        loop.execute(() -> suspects.addAll(quiet.subList(0, Math.min(quiet.size(), MAX_SUSPECTS - suspects.size()))));
    }

    /** On the partition's loop. A producer that has written since may have begun anew, with its coordinator's consent. */
    private static void abortIfUnchanged(Suspect orphan, Leader leader) {
        ActiveProducer producer = orphan.producer;
        if (!leader.transactions().producer(producer.producerId()).equals(Optional.of(producer))) {
            return;
        }
        LOG.warn(
                "Aborting the transaction that producer {} has had open on {} since offset {}. No coordinator will end"
                        + " it: its marker or its state was lost, and it may have committed on other partitions",
                producer.producerId(),
                orphan.partition,
                producer.transactionStart().orElseThrow());
        var abort = new TransactionEnd(
                producer.producerId(),
                producer.epoch(),
                producer.coordinatorEpoch().orElse(0),
                false,
                false);
        leader.transactions().end(abort, OptionalLong.empty(), INTERVAL_MS, Reply.of(done -> {}, OrphanSweep::putOff));
    }

    private static void putOff(Failure failure) {
        LOG.debug("The sweep for orphaned transactions waits for its next round: {}", failure.getMessage());
    }

    /** One round's question. It comes to nothing unless every coordinator answers. */
    private final class Inquest {
        private final List<Suspect> accused;
        private final Set<Integer> owed = new HashSet<>();
        private int unheard;

        Inquest(List<Suspect> accused, int coordinators) {
            this.accused = accused;
            this.unheard = coordinators;
        }

        void ask(Topic homes, ClusterView current) {
            var request = FindOwedRequest.newBuilder();
            accused.forEach(suspect -> request.addMarkers(FindOwedRequest.Marker.newBuilder()
                    .setTopic(suspect.partition.topic())
                    .setPartition(suspect.partition.partition())
                    .setProducerId(suspect.producer.producerId())));
            for (int home = 0; home < homes.partitions().size(); home++) {
                Route route = Route.to(homes.partitions().get(home), brokerId, current)
                        .orElse(null);
                if (route == null) {
                    return;
                }
                request.setEnvelope(route.envelope(current)).setHome(home);
                network.findOwed(
                        route.nextHop(current),
                        request.build(),
                        Reply.of(response -> loop.execute(() -> onResponse(response)), OrphanSweep::putOff));
            }
        }

        private void onResponse(FindOwedResponse response) {
            if (response.hasError()) {
                putOff(new Failure(response.getError()));
                return;
            }
            owed.addAll(response.getOwedList());
            if (--unheard > 0) {
                return;
            }
            for (int position = 0; position < accused.size(); position++) {
                Suspect suspect = accused.get(position);
                if (!owed.contains(position)) {
                    ifLeading.accept(suspect.partition, leader -> abortIfUnchanged(suspect, leader));
                }
            }
        }
    }
}
