package io.tideline.chaos.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.chaos.history.History;
import io.tideline.v1.BrokerMetadata;
import io.tideline.v1.GetMetadataResponse;
import io.tideline.v1.PartitionMetadata;
import io.tideline.v1.TopicMetadata;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClusterPollerTest {
    private final PartitionMetadata.Builder partition = PartitionMetadata.newBuilder()
            .setLeaderId(1)
            .addAllReplicas(List.of(1, 2, 3))
            .addAllIsr(List.of(1, 2, 3));

    @Test
    void aClusterHasConvergedOnlyWhenNothingIsMissing() {
        assertThat(ClusterPoller.whatIsAmissIn(view().build())).isEmpty();
        assertThat(ClusterPoller.whatIsAmissIn(view().clearControllerId().build()))
                .hasValue("no controller");
        assertThat(ClusterPoller.whatIsAmissIn(view().removeBrokers(0).build())).hasValue("only 2 live brokers");
        partition.clearIsr().addIsr(1);
        assertThat(ClusterPoller.whatIsAmissIn(view().build())).hasValue("only [1] in sync for t-0");
        partition.clearLeaderId();
        assertThat(ClusterPoller.whatIsAmissIn(view().build())).hasValue("no leader for t-0");
    }

    private GetMetadataResponse.Builder view() {
        var view = GetMetadataResponse.newBuilder()
                .setControllerId(1)
                .addTopics(TopicMetadata.newBuilder().setName("t").addPartitions(partition));
        History.BROKERS.forEach(
                id -> view.addBrokers(BrokerMetadata.newBuilder().setId(id)));
        return view;
    }
}
