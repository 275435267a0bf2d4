package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.ManagedChannel;
import io.tideline.client.NewTopic;
import io.tideline.it.fixture.SharedCluster;
import io.tideline.it.fixture.TestCluster;
import io.tideline.testing.Eventually;
import io.tideline.v1.ClusterGrpc;
import io.tideline.v1.GetMetadataRequest;
import io.tideline.v1.GetMetadataResponse;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedCluster.class)
class HeldMetadataTest {
    private static final int A_MINUTE = 60_000;

    private final TestCluster cluster;
    private final String topic;
    private final ManagedChannel channel;

    HeldMetadataTest(TestCluster cluster) {
        this.cluster = cluster;
        this.topic = cluster.newTopicName();
        this.channel = cluster.channelTo(1);
    }

    @Test
    void isAnsweredByNewsOfItsOwnTopicsOnly() throws Exception {
        // A broker that an earlier test restarted would count as a change too.
        long digest = Eventually.get(() -> ask(0, 0).get(), now -> now.getBrokersCount() == 3)
                .getDigest();
        var held = ask(digest, A_MINUTE);

        cluster.createTopic(1);
        cluster.admin().createTopic(NewTopic.named(topic).withPartitions(2));

        assertThat(held.get().getTopics(0).getPartitionsCount()).isEqualTo(2);
    }

    @Test
    void isAnsweredAtOnceIfItsDigestIsOutOfDate() throws Exception {
        long stale = ask(0, 0).get().getDigest() + 1;

        assertThat(ask(stale, A_MINUTE).get().getDigest()).isNotEqualTo(stale);
    }

    @Test
    void isAnsweredWithoutNewsWhenItsTimeIsUp() {
        Eventually.check(() -> {
            long digest = ask(0, 0).get().getDigest();
            assertThat(ask(digest, 20).get().getDigest()).isEqualTo(digest);
        });
    }

    private Future<GetMetadataResponse> ask(long digest, int maxWaitMs) {
        return ClusterGrpc.newFutureStub(channel)
                .withDeadlineAfter(A_MINUTE / 2, TimeUnit.MILLISECONDS)
                .getMetadata(GetMetadataRequest.newBuilder()
                        .addTopics(topic)
                        .setKnownDigest(digest)
                        .setMaxWaitMs(maxWaitMs)
                        .build());
    }
}
