package io.tideline.replication.leader;

import io.tideline.log.Log;
import io.tideline.log.producer.ActiveProducer;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.log.write.AppendInfo;
import io.tideline.model.ApiException;
import io.tideline.replication.RoleHost;
import io.tideline.replication.state.CopyState;
import io.tideline.replication.state.LiveBrokers;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.ProducerIdRanges;
import io.tideline.replication.state.StateProposal;
import io.tideline.replication.state.TopicMirror;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The keeper of a mirrored partition's writes, for one leader. It refuses them until the topic is promoted, ends the copy,
 * and from then on keeps the source's producers from being taken for this cluster's.
 *
 * <p>The copy ends in three steps, of which a later leader repeats whatever is missing: all that was copied is committed,
 * the controller stores where it ends, and the transactions that the source left open are aborted.
 */
final class PromotionTracker {
    private static final Logger LOG = LoggerFactory.getLogger(PromotionTracker.class);

    private final RoleHost replica;
    private final Log log;
    private final BiConsumer<ByteBuffer, AppendInfo> onAppend;
    private final Supplier<LiveBrokers> cluster;
    private int proposedAtVersion = -1;
    /** It is set once the partition takes writes. */
    private CopyState.@Nullable End end;

    PromotionTracker(
            RoleHost replica, Log log, BiConsumer<ByteBuffer, AppendInfo> onAppend, Supplier<LiveBrokers> cluster) {
        this.replica = replica;
        this.log = log;
        this.onAppend = onAppend;
        this.cluster = cluster;
    }

    boolean isWritable() {
        return end != null;
    }

    /** @throws ApiException with {@code UNAVAILABLE}, which every producer retries, until the copy has ended */
    void checkWritable() {
        if (end == null) {
            TopicMirror mirror = replica.mirror().orElseThrow();
            throw new ApiException(
                    ErrorCode.UNAVAILABLE,
                    replica + " is a copy that mirror '" + mirror.name() + "' keeps. Nothing was stored. "
                            + (mirror.promoted()
                                    ? "It is being promoted, so retry."
                                    : "It takes writes after 'tideline mirror promote " + mirror.name() + "'."));
        }
    }

    /**
     * Returns false if the partition is a copy and the marker has nothing to end, because the transaction's writes were
     * refused. Its producer need not wait for a promotion that may never come.
     *
     * @throws ApiException as {@link #checkWritable} does, if the marker must be stored and cannot be yet. A copy can hold
     *     this cluster's own transaction once recovered metadata lacks its promotion, or its end.
     */
    boolean admitMarker(long producerId) {
        boolean needed = replica.mirror().orElseThrow().promoted()
                || (ProducerIdRanges.mayBeFrom(cluster.get(), producerId)
                        && log.producer(producerId)
                                .filter(producer -> producer.transactionStart().isPresent())
                                .isPresent());
        if (needed) {
            checkWritable();
        }
        return needed;
    }

    /** @param committedEnd what every in-sync replica has told this leader that it has */
    void onProgress(long committedEnd) {
        if (end != null || !replica.mirror().orElseThrow().promoted()) {
            return;
        }
        PartitionState state = replica.state();
        if (state.copy().end().isPresent()) {
            open(state.copy().end().get());
        } else if (committedEnd >= log.endOffset() && proposedAtVersion != state.version()) {
            proposedAtVersion = state.version();
            var at = new CopyState.End(
                    log.endOffset(), state.leaderEpoch(), openTransactions().size());
            replica.propose(new StateProposal.AlterCopy(state.copy().ended(at)));
        }
    }

    /**
     * A batch that looks like the retry of a copied one may be another producer's, if this cluster has given out the same
     * id. Otherwise its producer has moved here from the source, and it is a true retry.
     *
     * @throws ApiException with {@code OUT_OF_ORDER_SEQUENCE} in the first case, after which the producer takes a new epoch
     */
    void checkDuplicate(long producerId, AppendInfo duplicate) {
        if (isCopied(duplicate.baseOffset(), Objects.requireNonNull(end))
                && ProducerIdRanges.mayBeFrom(cluster.get(), producerId)) {
            throw new ApiException(
                    ErrorCode.OUT_OF_ORDER_SEQUENCE,
                    "The batch has the producer id and sequence of one that %s copied from a mirror's source. Nothing was stored."
                            .formatted(replica));
        }
    }

    /** Lifts a marker's coordinator epoch to one that the source's coordinator may have left for the same producer id. */
    TransactionEnd aboveCopiedMarkers(TransactionEnd marker) {
        if (!ProducerIdRanges.isShared(marker.producerId())) {
            return marker;
        }
        int known = log.producer(marker.producerId())
                .map(producer -> producer.coordinatorEpoch().orElse(0))
                .orElse(0);
        return new TransactionEnd(
                marker.producerId(),
                marker.producerEpoch(),
                Math.max(known, marker.coordinatorEpoch()),
                marker.commit(),
                marker.bumpsEpoch());
    }

    private void open(CopyState.End stored) {
        try {
            for (ActiveProducer producer :
                    stored.openTransactions() > 0 ? openTransactions() : List.<ActiveProducer>of()) {
                if (isCopied(producer.transactionStart().orElseThrow(), stored)) {
                    abort(producer);
                }
            }
            end = stored;
        } catch (ApiException shortage) {
            LOG.debug("{} will try again to abort its copied transactions: {}", replica, shortage.getMessage());
        } catch (IOException e) {
            replica.fail(e);
        }
    }

    private void abort(ActiveProducer producer) throws IOException {
        long offset = log.endOffset();
        var abort = new TransactionEnd(
                producer.producerId(),
                producer.epoch(),
                producer.coordinatorEpoch().orElse(0),
                false,
                false);
        log.appendMarker(abort, replica.state().leaderEpoch())
                .ifPresent(marker ->
                        onAppend.accept(marker, new AppendInfo(offset, offset + 1, false, OptionalLong.empty())));
        LOG.warn(
                "{} was promoted with a transaction of producer {} open since offset {}, which is now aborted",
                replica,
                producer.producerId(),
                producer.transactionStart().orElseThrow());
    }

    /** Leaves out those that this cluster's coordinators will end, which lie before an end that is stored a second time. */
    private List<ActiveProducer> openTransactions() {
        return log.producers().stream()
                .filter(producer -> producer.transactionStart().isPresent())
                .filter(producer -> ProducerIdRanges.isShared(producer.producerId())
                        || !ProducerIdRanges.mayBeFrom(cluster.get(), producer.producerId()))
                .toList();
    }

    /** The offset alone would not do, since after an unclean election this cluster may write below the stored end. */
    private boolean isCopied(long offset, CopyState.End stored) {
        return offset < stored.offset() && log.epochAt(offset).orElse(-1) < stored.leaderEpoch();
    }
}
