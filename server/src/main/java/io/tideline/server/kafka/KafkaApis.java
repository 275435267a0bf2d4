package io.tideline.server.kafka;

import static io.tideline.server.kafka.wire.ApiSpec.Kind.PIPELINED;
import static io.tideline.server.kafka.wire.ApiSpec.Kind.PLAIN;
import static io.tideline.server.kafka.wire.ApiSpec.Kind.WIDE;

import com.google.common.collect.Maps;
import io.tideline.server.kafka.admin.AlterClientQuotasHandler;
import io.tideline.server.kafka.admin.AlterConfigsHandler;
import io.tideline.server.kafka.admin.AlterPartitionReassignmentsHandler;
import io.tideline.server.kafka.admin.AlterReplicaLogDirsHandler;
import io.tideline.server.kafka.admin.CreatePartitionsHandler;
import io.tideline.server.kafka.admin.CreateTopicsHandler;
import io.tideline.server.kafka.admin.DeleteTopicsHandler;
import io.tideline.server.kafka.admin.DescribeClientQuotasHandler;
import io.tideline.server.kafka.admin.DescribeClusterHandler;
import io.tideline.server.kafka.admin.DescribeConfigsHandler;
import io.tideline.server.kafka.admin.DescribeLogDirsHandler;
import io.tideline.server.kafka.admin.DescribeTopicPartitionsHandler;
import io.tideline.server.kafka.admin.ElectLeadersHandler;
import io.tideline.server.kafka.admin.IncrementalAlterConfigsHandler;
import io.tideline.server.kafka.admin.ListConfigResourcesHandler;
import io.tideline.server.kafka.admin.ListPartitionReassignmentsHandler;
import io.tideline.server.kafka.admin.MetadataHandler;
import io.tideline.server.kafka.admin.UnregisterBrokerHandler;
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
import io.tideline.server.kafka.security.SaslAuthenticator;
import io.tideline.server.kafka.transaction.AddOffsetsToTxnHandler;
import io.tideline.server.kafka.transaction.AddPartitionsToTxnHandler;
import io.tideline.server.kafka.transaction.DescribeProducersHandler;
import io.tideline.server.kafka.transaction.DescribeTransactionsHandler;
import io.tideline.server.kafka.transaction.EndTxnHandler;
import io.tideline.server.kafka.transaction.InitProducerIdHandler;
import io.tideline.server.kafka.transaction.ListTransactionsHandler;
import io.tideline.server.kafka.transaction.TxnOffsetCommitHandler;
import io.tideline.server.kafka.transaction.WriteTxnMarkersHandler;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.ApiSpec;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The table of the Kafka APIs that are served. The numbers are spelled out because Kafka's own table loads every
 * message class that it has, which would hold up a broker's first client. A test compares the two.
 */
final class KafkaApis {
    static final int PRODUCE_KEY = 0;

    private interface Factory {
        ApiHandler create(HandlerContext shared, ConnectionContext client);
    }

    private record Row(ApiSpec api, Factory factory) {}

    private static final Map<Integer, Row> BY_KEY = Maps.uniqueIndex(
            List.of(
                    row(PRODUCE_KEY, "Produce", 3, 13, 9, PIPELINED, (shared, client) -> new ProduceHandler(client)),
                    row(
                            1,
                            "Fetch",
                            4,
                            18,
                            12,
                            WIDE,
                            (shared, client) -> new FetchHandler(client, shared.sessions(), shared.maxFetchBytes())),
                    row(2, "ListOffsets", 1, 11, 6, WIDE, (shared, client) -> new ListOffsetsHandler(client)),
                    row(
                            3,
                            "Metadata",
                            0,
                            13,
                            9,
                            PLAIN,
                            (shared, client) ->
                                    new MetadataHandler(client, shared.host().autoCreate())),
                    row(8, "OffsetCommit", 2, 10, 8, PLAIN, (shared, client) -> new OffsetCommitHandler(client)),
                    row(9, "OffsetFetch", 1, 10, 6, PLAIN, (shared, client) -> new OffsetFetchHandler(client)),
                    row(10, "FindCoordinator", 0, 6, 3, PLAIN, (shared, client) -> new FindCoordinatorHandler(client)),
                    row(11, "JoinGroup", 0, 9, 6, PLAIN, (shared, client) -> new JoinGroupHandler(client)),
                    row(12, "Heartbeat", 0, 4, 4, PLAIN, (shared, client) -> new HeartbeatHandler(client.groups())),
                    row(13, "LeaveGroup", 0, 5, 4, PLAIN, (shared, client) -> new LeaveGroupHandler(client.groups())),
                    row(14, "SyncGroup", 0, 5, 4, PLAIN, (shared, client) -> new SyncGroupHandler(client.groups())),
                    row(15, "DescribeGroups", 0, 6, 5, PLAIN, (shared, client) -> new DescribeGroupsHandler(client)),
                    row(16, "ListGroups", 0, 5, 3, PLAIN, (shared, client) -> new ListGroupsHandler(client.groups())),
                    row(
                            ApiSpec.API_VERSIONS_KEY,
                            "ApiVersions",
                            0,
                            5,
                            3,
                            PLAIN,
                            (shared, client) -> new ApiVersionsHandler(client, all())),
                    row(
                            19,
                            "CreateTopics",
                            2,
                            7,
                            5,
                            PLAIN,
                            (shared, client) -> new CreateTopicsHandler(client, shared.configs(client))),
                    row(20, "DeleteTopics", 1, 6, 4, PLAIN, (shared, client) -> new DeleteTopicsHandler(client)),
                    row(
                            21,
                            "DeleteRecords",
                            0,
                            2,
                            2,
                            PLAIN,
                            (shared, client) -> new DeleteRecordsHandler(client.session())),
                    row(
                            22,
                            "InitProducerId",
                            0,
                            5,
                            2,
                            PLAIN,
                            (shared, client) -> new InitProducerIdHandler(client.session())),
                    row(
                            23,
                            "OffsetForLeaderEpoch",
                            2,
                            4,
                            4,
                            PLAIN,
                            (shared, client) -> new OffsetForLeaderEpochHandler(client)),
                    row(
                            24,
                            "AddPartitionsToTxn",
                            0,
                            3,
                            3,
                            PLAIN,
                            (shared, client) -> new AddPartitionsToTxnHandler(client)),
                    row(25, "AddOffsetsToTxn", 0, 4, 3, PLAIN, (shared, client) -> new AddOffsetsToTxnHandler(client)),
                    row(
                            26,
                            "EndTxn",
                            0,
                            5,
                            3,
                            PLAIN,
                            (shared, client) ->
                                    new EndTxnHandler(client.session().transactionalIds())),
                    row(
                            27,
                            "WriteTxnMarkers",
                            1,
                            2,
                            1,
                            PLAIN,
                            (shared, client) -> new WriteTxnMarkersHandler(client.session())),
                    row(28, "TxnOffsetCommit", 0, 6, 3, PLAIN, (shared, client) -> new TxnOffsetCommitHandler(client)),
                    row(
                            32,
                            "DescribeConfigs",
                            1,
                            4,
                            4,
                            PLAIN,
                            (shared, client) -> new DescribeConfigsHandler(shared.configs(client))),
                    row(33, "AlterConfigs", 0, 2, 2, PLAIN, (shared, client) -> new AlterConfigsHandler(client)),
                    row(
                            34,
                            "AlterReplicaLogDirs",
                            1,
                            2,
                            2,
                            PLAIN,
                            (shared, client) -> new AlterReplicaLogDirsHandler(client.session())),
                    row(
                            48,
                            "DescribeClientQuotas",
                            0,
                            1,
                            1,
                            PLAIN,
                            (shared, client) -> new DescribeClientQuotasHandler(client.session())),
                    row(
                            49,
                            "AlterClientQuotas",
                            0,
                            1,
                            1,
                            PLAIN,
                            (shared, client) -> new AlterClientQuotasHandler(client.session())),
                    row(
                            74,
                            "ListConfigResources",
                            0,
                            1,
                            0,
                            PLAIN,
                            (shared, client) -> new ListConfigResourcesHandler(client.session())),
                    row(
                            35,
                            "DescribeLogDirs",
                            1,
                            5,
                            2,
                            PLAIN,
                            (shared, client) -> new DescribeLogDirsHandler(client.session())),
                    row(
                            37,
                            "CreatePartitions",
                            0,
                            3,
                            2,
                            PLAIN,
                            (shared, client) -> new CreatePartitionsHandler(client.controller())),
                    row(
                            42,
                            "DeleteGroups",
                            0,
                            3,
                            2,
                            PLAIN,
                            (shared, client) -> new DeleteGroupsHandler(client.groups())),
                    row(43, "ElectLeaders", 0, 2, 2, PLAIN, (shared, client) -> new ElectLeadersHandler(client)),
                    row(
                            44,
                            "IncrementalAlterConfigs",
                            0,
                            1,
                            1,
                            PLAIN,
                            (shared, client) -> new IncrementalAlterConfigsHandler(client, shared.configs(client))),
                    row(
                            47,
                            "OffsetDelete",
                            0,
                            0,
                            Short.MAX_VALUE,
                            PLAIN,
                            (shared, client) -> new OffsetDeleteHandler(client)),
                    row(
                            45,
                            "AlterPartitionReassignments",
                            0,
                            1,
                            0,
                            PLAIN,
                            (shared, client) -> new AlterPartitionReassignmentsHandler(client)),
                    row(
                            46,
                            "ListPartitionReassignments",
                            0,
                            0,
                            0,
                            PLAIN,
                            (shared, client) -> new ListPartitionReassignmentsHandler(client)),
                    row(29, "DescribeAcls", 1, 3, 2, PLAIN, (shared, client) -> new DescribeAclsHandler(client)),
                    row(30, "CreateAcls", 1, 3, 2, PLAIN, (shared, client) -> new CreateAclsHandler(client)),
                    row(31, "DeleteAcls", 1, 3, 2, PLAIN, (shared, client) -> new DeleteAclsHandler(client)),
                    row(
                            50,
                            "DescribeUserScramCredentials",
                            0,
                            0,
                            0,
                            PLAIN,
                            (shared, client) -> new DescribeCredentialsHandler(client)),
                    row(
                            51,
                            "AlterUserScramCredentials",
                            0,
                            0,
                            0,
                            PLAIN,
                            (shared, client) -> new AlterCredentialsHandler(client)),
                    row(60, "DescribeCluster", 0, 2, 0, PLAIN, (shared, client) -> new DescribeClusterHandler(client)),
                    row(
                            61,
                            "DescribeProducers",
                            0,
                            0,
                            0,
                            PLAIN,
                            (shared, client) -> new DescribeProducersHandler(client.session())),
                    row(
                            64,
                            "UnregisterBroker",
                            0,
                            0,
                            0,
                            PLAIN,
                            (shared, client) -> new UnregisterBrokerHandler(client)),
                    row(
                            65,
                            "DescribeTransactions",
                            0,
                            0,
                            0,
                            PLAIN,
                            (shared, client) -> new DescribeTransactionsHandler(
                                    client.session().transactionalIds())),
                    row(
                            66,
                            "ListTransactions",
                            0,
                            2,
                            0,
                            PLAIN,
                            (shared, client) ->
                                    new ListTransactionsHandler(client.session().transactionalIds())),
                    row(
                            68,
                            "ConsumerGroupHeartbeat",
                            0,
                            1,
                            0,
                            PLAIN,
                            (shared, client) -> new ConsumerGroupHeartbeatHandler(client)),
                    row(
                            69,
                            "ConsumerGroupDescribe",
                            0,
                            1,
                            0,
                            PLAIN,
                            (shared, client) -> new ConsumerGroupDescribeHandler(client)),
                    row(
                            75,
                            "DescribeTopicPartitions",
                            0,
                            0,
                            0,
                            PLAIN,
                            (shared, client) -> new DescribeTopicPartitionsHandler(client))),
            row -> row.api().key());

    private KafkaApis() {}

    /** Returns the APIs in the order of their keys. */
    static List<ApiSpec> all() {
        return Stream.concat(BY_KEY.values().stream().map(Row::api), SaslAuthenticator.APIS.stream())
                .sorted(Comparator.comparingInt(ApiSpec::key))
                .toList();
    }

    static @Nullable ApiSpec find(int key) {
        Row row = BY_KEY.get(key);
        return row != null
                ? row.api()
                : SaslAuthenticator.APIS.stream()
                        .filter(api -> api.key() == key)
                        .findFirst()
                        .orElse(null);
    }

    static ApiHandler newHandler(ApiSpec api, HandlerContext shared, ConnectionContext client) {
        return Objects.requireNonNull(BY_KEY.get(api.key())).factory().create(shared, client);
    }

    private static Row row(
            int key, String name, int oldest, int newest, int firstFlexible, ApiSpec.Kind kind, Factory factory) {
        return new Row(new ApiSpec(key, name, oldest, newest, firstFlexible, kind), factory);
    }
}
