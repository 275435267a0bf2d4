package io.tideline.server.kafka;

import static io.tideline.server.kafka.wire.Api.Kind.PIPELINED;
import static io.tideline.server.kafka.wire.Api.Kind.PLAIN;
import static io.tideline.server.kafka.wire.Api.Kind.WIDE;

import io.tideline.server.kafka.admin.AlterConfigsHandler;
import io.tideline.server.kafka.admin.AlterPartitionReassignmentsHandler;
import io.tideline.server.kafka.admin.CreatePartitionsHandler;
import io.tideline.server.kafka.admin.CreateTopicsHandler;
import io.tideline.server.kafka.admin.DeleteTopicsHandler;
import io.tideline.server.kafka.admin.DescribeClusterHandler;
import io.tideline.server.kafka.admin.DescribeConfigsHandler;
import io.tideline.server.kafka.admin.DescribeLogDirsHandler;
import io.tideline.server.kafka.admin.DescribeTopicPartitionsHandler;
import io.tideline.server.kafka.admin.ElectLeadersHandler;
import io.tideline.server.kafka.admin.IncrementalAlterConfigsHandler;
import io.tideline.server.kafka.admin.ListPartitionReassignmentsHandler;
import io.tideline.server.kafka.admin.MetadataHandler;
import io.tideline.server.kafka.group.ConsumerGroupDescribeHandler;
import io.tideline.server.kafka.group.ConsumerGroupHeartbeatHandler;
import io.tideline.server.kafka.group.DeleteGroupsHandler;
import io.tideline.server.kafka.group.DescribeGroupsHandler;
import io.tideline.server.kafka.group.FindCoordinatorHandler;
import io.tideline.server.kafka.group.HeartbeatHandler;
import io.tideline.server.kafka.group.JoinGroupHandler;
import io.tideline.server.kafka.group.LeaveGroupHandler;
import io.tideline.server.kafka.group.ListGroupsHandler;
import io.tideline.server.kafka.group.OffsetCommitHandler;
import io.tideline.server.kafka.group.OffsetDeleteHandler;
import io.tideline.server.kafka.group.OffsetFetchHandler;
import io.tideline.server.kafka.group.SyncGroupHandler;
import io.tideline.server.kafka.records.DeleteRecordsHandler;
import io.tideline.server.kafka.records.FetchHandler;
import io.tideline.server.kafka.records.ListOffsetsHandler;
import io.tideline.server.kafka.records.OffsetForLeaderEpochHandler;
import io.tideline.server.kafka.records.ProduceHandler;
import io.tideline.server.kafka.security.AlterCredentialsHandler;
import io.tideline.server.kafka.security.CreateAclsHandler;
import io.tideline.server.kafka.security.DeleteAclsHandler;
import io.tideline.server.kafka.security.DescribeAclsHandler;
import io.tideline.server.kafka.security.DescribeCredentialsHandler;
import io.tideline.server.kafka.security.Sasl;
import io.tideline.server.kafka.transaction.AddOffsetsToTxnHandler;
import io.tideline.server.kafka.transaction.AddPartitionsToTxnHandler;
import io.tideline.server.kafka.transaction.DescribeProducersHandler;
import io.tideline.server.kafka.transaction.DescribeTransactionsHandler;
import io.tideline.server.kafka.transaction.EndTxnHandler;
import io.tideline.server.kafka.transaction.InitProducerIdHandler;
import io.tideline.server.kafka.transaction.ListTransactionsHandler;
import io.tideline.server.kafka.transaction.TxnOffsetCommitHandler;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.wire.Api;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every API that is served. The numbers are spelled out because Kafka's own table loads every message class that it has,
 * which would hold up a broker's first client. A test compares the two.
 */
final class Apis {
    static final int PRODUCE_KEY = 0;

    private interface Factory {
        Handler create(Shared shared, Client client);
    }

    private record Row(Api api, Factory factory) {}

    private static final Map<Integer, Row> BY_KEY = index(
            row(new Api(PRODUCE_KEY, "Produce", 3, 13, 9, PIPELINED), (shared, client) -> new ProduceHandler(client)),
            row(
                    new Api(1, "Fetch", 4, 18, 12, WIDE),
                    (shared, client) -> new FetchHandler(client, shared.sessions(), shared.maxFetchBytes())),
            row(new Api(2, "ListOffsets", 1, 11, 6, WIDE), (shared, client) -> new ListOffsetsHandler(client)),
            row(
                    new Api(3, "Metadata", 0, 13, 9, PLAIN),
                    (shared, client) ->
                            new MetadataHandler(client, shared.host().autoCreate())),
            row(new Api(8, "OffsetCommit", 2, 10, 8, PLAIN), (shared, client) -> new OffsetCommitHandler(client)),
            row(new Api(9, "OffsetFetch", 1, 10, 6, PLAIN), (shared, client) -> new OffsetFetchHandler(client)),
            row(new Api(10, "FindCoordinator", 0, 6, 3, PLAIN), (shared, client) -> new FindCoordinatorHandler(client)),
            row(new Api(11, "JoinGroup", 0, 9, 6, PLAIN), (shared, client) -> new JoinGroupHandler(client)),
            row(new Api(12, "Heartbeat", 0, 4, 4, PLAIN), (shared, client) -> new HeartbeatHandler(client)),
            row(new Api(13, "LeaveGroup", 0, 5, 4, PLAIN), (shared, client) -> new LeaveGroupHandler(client)),
            row(new Api(14, "SyncGroup", 0, 5, 4, PLAIN), (shared, client) -> new SyncGroupHandler(client)),
            row(new Api(15, "DescribeGroups", 0, 6, 5, PLAIN), (shared, client) -> new DescribeGroupsHandler(client)),
            row(new Api(16, "ListGroups", 0, 5, 3, PLAIN), (shared, client) -> new ListGroupsHandler(client)),
            row(
                    new Api(Api.API_VERSIONS_KEY, "ApiVersions", 0, 5, 3, PLAIN),
                    (shared, client) -> new ApiVersionsHandler(client, all())),
            row(
                    new Api(19, "CreateTopics", 2, 7, 5, PLAIN),
                    (shared, client) -> new CreateTopicsHandler(client, shared.configs())),
            row(new Api(20, "DeleteTopics", 1, 6, 4, PLAIN), (shared, client) -> new DeleteTopicsHandler(client)),
            row(new Api(21, "DeleteRecords", 0, 2, 2, PLAIN), (shared, client) -> new DeleteRecordsHandler(client)),
            row(new Api(22, "InitProducerId", 0, 5, 2, PLAIN), (shared, client) -> new InitProducerIdHandler(client)),
            row(
                    new Api(23, "OffsetForLeaderEpoch", 2, 4, 4, PLAIN),
                    (shared, client) -> new OffsetForLeaderEpochHandler(client)),
            row(
                    new Api(24, "AddPartitionsToTxn", 0, 3, 3, PLAIN),
                    (shared, client) -> new AddPartitionsToTxnHandler(client)),
            row(new Api(25, "AddOffsetsToTxn", 0, 4, 3, PLAIN), (shared, client) -> new AddOffsetsToTxnHandler(client)),
            row(new Api(26, "EndTxn", 0, 5, 3, PLAIN), (shared, client) -> new EndTxnHandler(client)),
            row(new Api(28, "TxnOffsetCommit", 0, 6, 3, PLAIN), (shared, client) -> new TxnOffsetCommitHandler(client)),
            row(
                    new Api(32, "DescribeConfigs", 1, 4, 4, PLAIN),
                    (shared, client) -> new DescribeConfigsHandler(client, shared.configs())),
            row(new Api(33, "AlterConfigs", 0, 2, 2, PLAIN), (shared, client) -> new AlterConfigsHandler(client)),
            row(new Api(35, "DescribeLogDirs", 1, 5, 2, PLAIN), (shared, client) -> new DescribeLogDirsHandler(client)),
            row(
                    new Api(37, "CreatePartitions", 0, 3, 2, PLAIN),
                    (shared, client) -> new CreatePartitionsHandler(client)),
            row(new Api(42, "DeleteGroups", 0, 3, 2, PLAIN), (shared, client) -> new DeleteGroupsHandler(client)),
            row(new Api(43, "ElectLeaders", 0, 2, 2, PLAIN), (shared, client) -> new ElectLeadersHandler(client)),
            row(
                    new Api(44, "IncrementalAlterConfigs", 0, 1, 1, PLAIN),
                    (shared, client) -> new IncrementalAlterConfigsHandler(client, shared.configs())),
            row(
                    new Api(47, "OffsetDelete", 0, 0, Short.MAX_VALUE, PLAIN),
                    (shared, client) -> new OffsetDeleteHandler(client)),
            row(
                    new Api(45, "AlterPartitionReassignments", 0, 1, 0, PLAIN),
                    (shared, client) -> new AlterPartitionReassignmentsHandler(client)),
            row(
                    new Api(46, "ListPartitionReassignments", 0, 0, 0, PLAIN),
                    (shared, client) -> new ListPartitionReassignmentsHandler(client)),
            row(new Api(29, "DescribeAcls", 1, 3, 2, PLAIN), (shared, client) -> new DescribeAclsHandler(client)),
            row(new Api(30, "CreateAcls", 1, 3, 2, PLAIN), (shared, client) -> new CreateAclsHandler(client)),
            row(new Api(31, "DeleteAcls", 1, 3, 2, PLAIN), (shared, client) -> new DeleteAclsHandler(client)),
            row(
                    new Api(50, "DescribeUserScramCredentials", 0, 0, 0, PLAIN),
                    (shared, client) -> new DescribeCredentialsHandler(client)),
            row(
                    new Api(51, "AlterUserScramCredentials", 0, 0, 0, PLAIN),
                    (shared, client) -> new AlterCredentialsHandler(client)),
            row(new Api(60, "DescribeCluster", 0, 2, 0, PLAIN), (shared, client) -> new DescribeClusterHandler(client)),
            row(
                    new Api(61, "DescribeProducers", 0, 0, 0, PLAIN),
                    (shared, client) -> new DescribeProducersHandler(client)),
            row(
                    new Api(65, "DescribeTransactions", 0, 0, 0, PLAIN),
                    (shared, client) -> new DescribeTransactionsHandler(client)),
            row(
                    new Api(66, "ListTransactions", 0, 2, 0, PLAIN),
                    (shared, client) -> new ListTransactionsHandler(client)),
            row(
                    new Api(68, "ConsumerGroupHeartbeat", 0, 1, 0, PLAIN),
                    (shared, client) -> new ConsumerGroupHeartbeatHandler(client)),
            row(
                    new Api(69, "ConsumerGroupDescribe", 0, 1, 0, PLAIN),
                    (shared, client) -> new ConsumerGroupDescribeHandler(client)),
            row(
                    new Api(75, "DescribeTopicPartitions", 0, 0, 0, PLAIN),
                    (shared, client) -> new DescribeTopicPartitionsHandler(client)));

    private Apis() {}

    /** In key order. */
    static List<Api> all() {
        return Stream.concat(BY_KEY.values().stream().map(Row::api), Sasl.APIS.stream())
                .sorted(Comparator.comparingInt(Api::key))
                .toList();
    }

    static @Nullable Api find(int key) {
        Row row = BY_KEY.get(key);
        return row != null
                ? row.api()
                : Sasl.APIS.stream().filter(api -> api.key() == key).findFirst().orElse(null);
    }

    static Handler newHandler(Api api, Shared shared, Client client) {
        return Objects.requireNonNull(BY_KEY.get(api.key())).factory().create(shared, client);
    }

    private static Row row(Api api, Factory factory) {
        return new Row(api, factory);
    }

    private static Map<Integer, Row> index(Row... rows) {
        Map<Integer, Row> byKey = new TreeMap<>();
        for (Row row : rows) {
            byKey.put(row.api().key(), row);
        }
        return byKey;
    }
}
