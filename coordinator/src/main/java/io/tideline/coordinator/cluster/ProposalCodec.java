package io.tideline.coordinator.cluster;

import io.tideline.internal.PartitionProposal;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.replication.state.LogEnd;
import io.tideline.replication.state.Proposal;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.TreeSet;

/** The conversion of AlterPartition requests to and from protobuf. */
public final class ProposalCodec {
    private ProposalCodec() {}

    static PartitionProposal encode(Proposal proposal) {
        PartitionProposal.Builder encoded = PartitionProposal.newBuilder()
                .setTopic(proposal.partition().topic())
                .setPartition(proposal.partition().partition())
                .setTopicId(proposal.topicId().toString())
                .setBaseVersion(proposal.baseVersion());
        if (proposal.change() instanceof Proposal.ChangeIsr change) {
            encoded.getChangeIsrBuilder().putAllJoining(change.joining()).addAllLeaving(change.leaving());
        } else if (proposal.change() instanceof Proposal.ReportLogEnd report) {
            encoded.getReportLogEndBuilder()
                    .setLastEpoch(report.logEnd().lastEpoch().orElse(-1))
                    .setEndOffset(report.logEnd().endOffset());
        } else if (proposal.change() instanceof Proposal.LogDestroyed) {
            encoded.setLogDestroyed(PartitionProposal.LogDestroyed.getDefaultInstance());
        } else {
            encoded.setForfeit(PartitionProposal.Forfeit.getDefaultInstance());
        }
        return encoded.build();
    }

    /**
     * @throws IllegalArgumentException if the message is not one that {@link #encode} writes
     */
    public static Proposal decode(PartitionProposal encoded) {
        Proposal.Change change = switch (encoded.getChangeCase()) {
            case CHANGE_ISR ->
                new Proposal.ChangeIsr(
                        new TreeMap<>(encoded.getChangeIsr().getJoiningMap()),
                        new TreeSet<>(encoded.getChangeIsr().getLeavingList()));
            case REPORT_LOG_END -> new Proposal.ReportLogEnd(decode(encoded.getReportLogEnd()));
            case FORFEIT -> new Proposal.Forfeit();
            case LOG_DESTROYED -> new Proposal.LogDestroyed();
            case CHANGE_NOT_SET -> throw new IllegalArgumentException("the proposal names no known change");
        };
        return new Proposal(
                new PartitionName(encoded.getTopic(), encoded.getPartition()),
                TopicId.parse(encoded.getTopicId()),
                encoded.getBaseVersion(),
                change);
    }

    private static LogEnd decode(PartitionProposal.ReportLogEnd report) {
        int epoch = report.getLastEpoch();
        return new LogEnd(epoch < 0 ? OptionalInt.empty() : OptionalInt.of(epoch), report.getEndOffset());
    }
}
