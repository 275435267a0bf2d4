package io.tideline.coordinator.cluster;

import io.tideline.internal.PartitionProposal;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.replication.state.CopyState;
import io.tideline.replication.state.LogEnd;
import io.tideline.replication.state.StateProposal;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.TreeSet;

/** The conversion of AlterPartition requests to and from protobuf. */
public final class ProposalCodec {
    private ProposalCodec() {}

    static PartitionProposal encode(StateProposal proposal) {
        PartitionProposal.Builder encoded = PartitionProposal.newBuilder()
                .setTopic(proposal.partition().topic())
                .setPartition(proposal.partition().partition())
                .setTopicId(proposal.topicId().toString())
                .setBaseVersion(proposal.baseVersion());
        if (proposal.change() instanceof StateProposal.AlterIsr change) {
            encoded.getChangeIsrBuilder().putAllJoining(change.joining()).addAllLeaving(change.leaving());
        } else if (proposal.change() instanceof StateProposal.ReportLogEnd report) {
            encoded.getReportLogEndBuilder()
                    .setLastEpoch(report.logEnd().lastEpoch().orElse(-1))
                    .setEndOffset(report.logEnd().endOffset());
        } else if (proposal.change() instanceof StateProposal.LogDestroyed) {
            encoded.setLogDestroyed(PartitionProposal.LogDestroyed.getDefaultInstance());
        } else if (proposal.change() instanceof StateProposal.RaiseEpoch raise) {
            encoded.setRaiseEpochTo(raise.atLeast());
        } else if (proposal.change() instanceof StateProposal.AlterCopy alter) {
            encoded.setAlterCopy(encode(alter.copy()));
        } else {
            encoded.setForfeit(PartitionProposal.Forfeit.getDefaultInstance());
        }
        return encoded.build();
    }

    /**
     * @throws IllegalArgumentException if the message is not one that {@link #encode} writes
     */
    public static StateProposal decode(PartitionProposal encoded) {
        StateProposal.Change change = switch (encoded.getChangeCase()) {
            case CHANGE_ISR ->
                new StateProposal.AlterIsr(
                        new TreeMap<>(encoded.getChangeIsr().getJoiningMap()),
                        new TreeSet<>(encoded.getChangeIsr().getLeavingList()));
            case REPORT_LOG_END -> new StateProposal.ReportLogEnd(decode(encoded.getReportLogEnd()));
            case FORFEIT -> new StateProposal.ResignReplica();
            case LOG_DESTROYED -> new StateProposal.LogDestroyed();
            case RAISE_EPOCH_TO -> new StateProposal.RaiseEpoch(encoded.getRaiseEpochTo());
            case ALTER_COPY -> new StateProposal.AlterCopy(decode(encoded.getAlterCopy()));
            case CHANGE_NOT_SET -> throw new IllegalArgumentException("the proposal names no known change");
        };
        return new StateProposal(
                new PartitionName(encoded.getTopic(), encoded.getPartition()),
                TopicId.parse(encoded.getTopicId()),
                encoded.getBaseVersion(),
                change);
    }

    private static PartitionProposal.AlterCopy.Builder encode(CopyState copy) {
        var encoded = PartitionProposal.AlterCopy.newBuilder()
                .setRestartOffset(copy.restartOffset())
                .setSkippedOffsets(copy.skippedOffsets())
                .setCompleteAtMs(copy.completeAtMs());
        copy.stopReason().ifPresent(encoded::setStopReason);
        copy.end()
                .ifPresent(end -> encoded.setEndOffset(end.offset())
                        .setEndLeaderEpoch(end.leaderEpoch())
                        .setOpenTransactions(end.openTransactions()));
        return encoded;
    }

    private static CopyState decode(PartitionProposal.AlterCopy copy) {
        return new CopyState(
                copy.getRestartOffset(),
                copy.getSkippedOffsets(),
                copy.getCompleteAtMs(),
                copy.hasStopReason() ? Optional.of(copy.getStopReason()) : Optional.empty(),
                copy.hasEndOffset()
                        ? Optional.of(new CopyState.End(
                                copy.getEndOffset(), copy.getEndLeaderEpoch(), copy.getOpenTransactions()))
                        : Optional.empty());
    }

    private static LogEnd decode(PartitionProposal.ReportLogEnd report) {
        int epoch = report.getLastEpoch();
        return new LogEnd(epoch < 0 ? OptionalInt.empty() : OptionalInt.of(epoch), report.getEndOffset());
    }
}
