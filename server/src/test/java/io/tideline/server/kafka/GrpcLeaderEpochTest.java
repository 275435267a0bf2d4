package io.tideline.server.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.ManagedChannel;
import io.tideline.v1.CommitOffsetsRequest;
import io.tideline.v1.CommittedOffset;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.FetchOffsetsRequest;
import io.tideline.v1.GroupsGrpc;
import io.tideline.v1.ListOffsetsRequest;
import io.tideline.v1.OffsetQuery;
import io.tideline.v1.RecordsGrpc;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The leader epochs that come with the offsets at which a gRPC consumer starts. */
class GrpcLeaderEpochTest extends OneBroker {
    private ManagedChannel channel;

    @BeforeEach
    void connect() {
        channel = connectGrpc(cluster);
    }

    @Test
    void theEndOfALogComesWithTheEpochOfItsLastRecord() {
        wire.call(topic.produce(0, "last"), 13);
        var query = OffsetQuery.newBuilder().setTopic(topic.topic()).setEdge(OffsetQuery.Edge.EDGE_END);
        var end = RecordsGrpc.newBlockingStub(channel)
                .listOffsets(ListOffsetsRequest.newBuilder().addQueries(query).build())
                .getResults(0);

        assertThat(end.hasLeaderEpoch()).isTrue();
        assertThat(end.getLeaderEpoch()).isZero();
    }

    @Test
    void aCommittedOffsetKeepsItsEpochOrItsLackOfOne() {
        cluster.awaitCoordinators();
        var offset = CommittedOffset.newBuilder().setTopic(topic.topic()).setOffset(5);

        TestCluster.until(() -> commit(offset.setLeaderEpoch(3)) == ErrorCode.ERROR_CODE_UNSPECIFIED);
        assertThat(committed().getLeaderEpoch()).isEqualTo(3);

        assertThat(commit(offset.setLeaderEpoch(-1))).isEqualTo(ErrorCode.INVALID_REQUEST);
        commit(offset.clearLeaderEpoch());
        assertThat(committed().hasLeaderEpoch()).isFalse();
    }

    private ErrorCode commit(CommittedOffset.Builder offset) {
        var request = CommitOffsetsRequest.newBuilder().setGroup("billing").addOffsets(offset);
        return GroupsGrpc.newBlockingStub(channel)
                .commitOffsets(request.build())
                .getError()
                .getCode();
    }

    private CommittedOffset committed() {
        return GroupsGrpc.newBlockingStub(channel)
                .fetchOffsets(
                        FetchOffsetsRequest.newBuilder().setGroup("billing").build())
                .getOffsets(0);
    }
}
