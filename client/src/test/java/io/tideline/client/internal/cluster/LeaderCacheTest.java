package io.tideline.client.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.Leader;
import io.tideline.v1.PartitionMetadata;
import io.tideline.v1.TopicMetadata;
import org.junit.jupiter.api.Test;

class LeaderCacheTest {
    private static final PartitionName ORDERS = new PartitionName("orders", 0);
    private static final long SECOND = 1_000_000_000;
    private static final TopicMetadata UNKNOWN = TopicMetadata.newBuilder()
            .setName("orders")
            .setError(new ApiException(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "").toProto())
            .build();

    private final LeaderCache table = new LeaderCache();

    private static TopicMetadata led(String id, int leader, int epoch) {
        return TopicMetadata.newBuilder()
                .setName("orders")
                .setId(id)
                .addPartitions(
                        PartitionMetadata.newBuilder().setLeaderId(leader).setLeaderEpoch(epoch))
                .build();
    }

    private static Leader hint(int leader, int epoch) {
        return Leader.newBuilder().setBrokerId(leader).setEpoch(epoch).build();
    }

    @Test
    void keepsTheHighestEpochFromAnySource() {
        table.update(led("a", 1, 5), 0);
        table.update(led("a", 2, 4), 0);
        assertThat(table.hint(ORDERS, hint(2, 5), 0)).isFalse();
        assertThat(table.leaderOf(ORDERS)).isEqualTo(1);

        assertThat(table.hint(ORDERS, hint(3, 6), 0)).isTrue();
        table.update(led("a", 1, 5), 0);
        assertThat(table.leaderOf(ORDERS)).isEqualTo(3);
        table.update(led("a", 2, 7), 0);
        assertThat(table.leaderOf(ORDERS)).isEqualTo(2);
    }

    @Test
    void aHintThatNoMetadataConfirmsExpires() {
        table.update(led("a", 1, 0), 0);
        table.hint(ORDERS, hint(3, 9), 0);
        table.update(led("a", 1, 0), 3 * SECOND);
        assertThat(table.leaderOf(ORDERS)).isEqualTo(1);
    }

    @Test
    void aNewTopicStartsItsEpochsAgainAndAStaleBrokerCannotBringBackTheOld() {
        table.update(led("old", 1, 5), 0);
        table.update(led("new", 2, 0), 0);
        table.update(led("old", 1, 5), 0);
        assertThat(table.leaderOf(ORDERS)).isEqualTo(2);
        assertThat(table.idOf("orders")).isEqualTo("new");
    }

    @Test
    void aTopicIsGoneOnlyWhenNoBrokerHasKnownItForASecond() {
        assertThat(table.update(UNKNOWN, 0)).isEmpty();
        table.update(led("a", 1, 0), SECOND / 2);
        assertThat(table.update(UNKNOWN, SECOND)).isEmpty();
        assertThat(table.leaderOf(ORDERS)).isEqualTo(1);

        assertThat(table.update(UNKNOWN, 2 * SECOND)).isPresent();
        assertThat(table.leaderOf(ORDERS)).isNull();
    }
}
