package io.tideline.it.security;

import static io.tideline.coordinator.access.AccessOperation.ALTER;
import static io.tideline.coordinator.access.AccessOperation.ALTER_CONFIGS;
import static io.tideline.coordinator.access.AccessOperation.CREATE;
import static io.tideline.coordinator.access.AccessOperation.DELETE;
import static io.tideline.coordinator.access.AccessOperation.DESCRIBE;
import static io.tideline.coordinator.access.AccessOperation.DESCRIBE_CONFIGS;
import static io.tideline.coordinator.access.AccessOperation.IDEMPOTENT_WRITE;
import static io.tideline.coordinator.access.AccessOperation.READ;
import static io.tideline.coordinator.access.AccessOperation.WRITE;
import static io.tideline.it.security.Right.cluster;
import static io.tideline.it.security.Right.group;
import static io.tideline.it.security.Right.topic;
import static io.tideline.it.security.Right.transactionalId;

import java.util.List;
import java.util.stream.Stream;

/** The rights that gRPC's methods take: those of the Kafka API that does the same. */
final class GrpcRows {
    static final String PRODUCE = "timeout_ms: 60000 entries {topic: '$topic' size: $batchSize} records: '$batch'";
    static final String PRODUCE_IN_TRANSACTION =
            "transactional_id: '$txn' timeout_ms: 60000 entries {topic: '$topic' size: $txnBatchSize} records: '$txnBatch'";
    static final String JOIN = "group: '$group' member {member_id: '$member'} topics: '$topic'";
    private static final String COMMIT = "group: '$group' offsets {topic: '$topic' offset: 0}";
    private static final String PRODUCER = "{transactional_id: '$txn' producer_id: $producer}";
    private static final String ENVELOPE = "envelope {cluster_id: '$cluster'} ";

    private GrpcRows() {}

    static List<Row> all() {
        return Stream.of(topics(), records(), groups(), transactions(), operators(), mirrors(), brokers())
                .flatMap(List::stream)
                .toList();
    }

    private static List<Row> topics() {
        return List.of(
                row("Cluster/GetMetadata", "").tells("$cluster"),
                row("Cluster/GetMetadata", "topics: '$topic'")
                        .needs(topic(DESCRIBE))
                        .filteredBy(topic(DESCRIBE_CONFIGS))
                        .tells("$retention"),
                row("Cluster/GetMetadata", "topics: '$topic' max_wait_ms: 60000")
                        .needs(topic(DESCRIBE))
                        .tells("$id"),
                row("Cluster/GetMetadata", "all_topics: true")
                        .filteredBy(topic(DESCRIBE))
                        .tells("$topic"),
                row("Cluster/CreateTopic", "name: '$topic'")
                        .needs(topic(CREATE))
                        .or(cluster(CREATE))
                        .createsTopic(),
                row("Cluster/AlterTopic", "name: '$topic' unset: 'retention.ms'")
                        .needs(topic(ALTER_CONFIGS))
                        .changes(),
                row("Cluster/DeleteTopic", "name: '$topic'")
                        .needs(topic(DELETE))
                        .changes(),
                row("Cluster/DescribePartitions", "topic: '$topic' partitions: 0")
                        .needs(topic(DESCRIBE))
                        .tells("high_watermark: 1"),
                row("Cluster/TrimPartition", "topic: '$topic'")
                        .needs(topic(DELETE))
                        .changes(),
                row("Cluster/FindCoordinator", "group: '$group'")
                        .needs(group(DESCRIBE))
                        .tells("__consumer_offsets"),
                row("Cluster/FindCoordinator", "transactional_id: '$txn'")
                        .needs(transactionalId(DESCRIBE))
                        .tells("__transaction_state"));
    }

    private static List<Row> records() {
        return List.of(
                row("Records/Produce", PRODUCE).needs(topic(WRITE)).changes(),
                row("Records/Produce", PRODUCE_IN_TRANSACTION)
                        .needs(transactionalId(WRITE), topic(WRITE))
                        .changes(),
                row("Records/Fetch", "entries {topic: '$topic' max_bytes: 1000}")
                        .needs(topic(READ))
                        .tells("$value"),
                row(
                                "Records/ListOffsets",
                                "queries {topic: '$topic' edge: EDGE_START} queries {topic: '$topic' edge: EDGE_END}")
                        .needs(topic(DESCRIBE))
                        .tells("offset: 1"),
                row("Records/ListOffsets", "queries {topic: '$topic' timestamp_ms: 0}")
                        .needs(topic(DESCRIBE))
                        .tells("timestamp_ms"),
                row("Records/InitProducer", "")
                        .needs(cluster(IDEMPOTENT_WRITE))
                        .or(topic(WRITE))
                        .tells("producer_id"));
    }

    private static List<Row> groups() {
        return List.of(
                row("Groups/Heartbeat", JOIN)
                        .needs(group(READ), topic(DESCRIBE))
                        .changes(),
                row("Groups/LeaveGroup", "group: '$group' member_id: '$member'")
                        .given(Scene::joinGroup)
                        .needs(group(READ))
                        .changes(),
                row("Groups/CommitOffsets", COMMIT)
                        .needs(group(READ), topic(READ))
                        .changes(),
                row("Groups/CommitOffsets", COMMIT + " transaction " + PRODUCER)
                        .needs(transactionalId(WRITE), group(READ), topic(READ))
                        .changes(),
                row("Groups/FetchOffsets", "group: '$group' partitions {topic: '$topic' partitions: 0}")
                        .needs(group(DESCRIBE), topic(DESCRIBE))
                        .tells("$note"),
                row("Groups/FetchOffsets", "group: '$group'")
                        .needs(group(DESCRIBE))
                        .filteredBy(topic(DESCRIBE))
                        .tells("$topic"),
                row("Groups/DescribeGroup", "group: '$group'")
                        .given(Scene::joinGroup)
                        .needs(group(DESCRIBE))
                        .filteredBy(topic(DESCRIBE))
                        .tells("$topic"),
                row("Groups/DeleteGroup", "group: '$group'")
                        .needs(group(DELETE))
                        .changes(),
                row("Groups/ListGroups", "")
                        .filteredBy(group(DESCRIBE))
                        .or(cluster(DESCRIBE))
                        .tells("$group"));
    }

    private static List<Row> transactions() {
        return List.of(
                row("Transactions/InitTransactions", "transactional_id: '$txn' timeout_ms: 60000")
                        .needs(transactionalId(WRITE))
                        .changes(),
                row("Transactions/EndTransaction", "commit: true producer " + PRODUCER)
                        .given(Scene::openTransaction)
                        .needs(transactionalId(WRITE))
                        .changes(),
                row("Transactions/AbortTransaction", "transactional_id: '$txn'")
                        .given(Scene::openTransaction)
                        .needs(transactionalId(WRITE))
                        .changes(),
                row("Transactions/DescribeTransaction", "transactional_id: '$txn'")
                        .given(Scene::openTransaction)
                        .needs(transactionalId(DESCRIBE))
                        .filteredBy(topic(DESCRIBE))
                        .tells("$topic"),
                row("Transactions/ListTransactions", "")
                        .filteredBy(transactionalId(DESCRIBE))
                        .tells("$txn"));
    }

    private static List<Row> operators() {
        return List.of(
                row("Operator/Survey", "").needs(cluster(DESCRIBE)).tells("$cluster"),
                row("Operator/PlanMoves", "replicate {topic: '$topic' replication_factor: 2}")
                        .needs(cluster(DESCRIBE))
                        .endsIn("INVALID_REPLICATION_FACTOR"),
                row("Operator/Change", "grow_topic {topic: '$topic' partitions: 2}")
                        .needs(topic(ALTER))
                        .changes(),
                row("Operator/Change", "start_moves {moves {topic: '$topic' to: 2}}")
                        .needs(cluster(ALTER))
                        .endsIn("INVALID_REPLICATION_FACTOR"),
                row("Operator/Change", "set_service {broker: 2 service: DRAINED}")
                        .needs(cluster(ALTER))
                        .endsIn("INVALID_REQUEST"),
                row("Operator/Change", "elect_uncleanly {topic: '$topic' partitions: [0, 7]}")
                        .needs(cluster(ALTER))
                        .tells("leaderless: 7"),
                row("Operator/Change", "clear_data_loss: true")
                        .needs(cluster(ALTER))
                        .answersEmpty(),
                row("Operator/Change", "alter_settings {unset: 'log.retention.ms'}")
                        .needs(cluster(ALTER_CONFIGS))
                        .answersEmpty(),
                row("Operator/DescribeSettings", "")
                        .needs(cluster(DESCRIBE_CONFIGS))
                        .answersEmpty(),
                row("Operator/ClearIncidents", "").needs(cluster(ALTER)).answersEmpty(),
                row("Operator/Recover", "execute: true").needs(cluster(ALTER)).endsIn("INVALID_REQUEST"),
                row("Security/DescribeAccess", "")
                        .given(Scene::addUser)
                        .needs(cluster(DESCRIBE))
                        .tells("$user"),
                row("Security/ChangeAccess", "drop_credentials {user: '$user' mechanism: 'SCRAM-SHA-256'}")
                        .given(Scene::addUser)
                        .needs(cluster(ALTER))
                        .changes());
    }

    /** A spec without a source is refused after the rights are checked, so no row connects anywhere. */
    private static List<Row> mirrors() {
        return List.of(
                row("Mirrors/PlanMirror", "").needs(cluster(ALTER)).endsIn("INVALID_SETTING"),
                row("Mirrors/CreateMirror", "name: 'absent'")
                        .needs(cluster(ALTER))
                        .endsIn("INVALID_SETTING"),
                row("Mirrors/ListMirrors", "").needs(cluster(DESCRIBE)).answersEmpty(),
                row("Mirrors/DescribeMirror", "name: 'absent'")
                        .needs(cluster(DESCRIBE))
                        .endsIn("INVALID_REQUEST"),
                row("Mirrors/VerifyMirror", "name: 'absent' topic: '$topic'")
                        .needs(cluster(ALTER))
                        .endsIn("INVALID_REQUEST"),
                row("Mirrors/PromoteMirror", "name: 'absent'")
                        .needs(cluster(ALTER))
                        .endsIn("INVALID_REQUEST"),
                row("Mirrors/DeleteMirror", "name: 'absent'")
                        .needs(cluster(ALTER))
                        .endsIn("INVALID_REQUEST"));
    }

    private static List<Row> brokers() {
        return List.of(
                row(
                                "Replication/Fetch",
                                "hello {cluster_id: '$cluster' broker_id: 2} events {follow {topic: '$topic' topic_id: '$id'}}")
                        .forBrokers()
                        .tells("refused"),
                row("Pulse/Listen", "").forBrokers().tells("code=OK"),
                row("Controller/Propose", "cluster_id: '$cluster' proposals {topic: '$topic' topic_id: '$id'}")
                        .forBrokers()
                        .endsIn("INVALID_ARGUMENT"),
                row("Controller/Forward", "cluster_id: '$cluster' controller_epoch: -1 changes {timeout_ms: 5000}")
                        .forBrokers()
                        .endsIn("NOT_CONTROLLER"),
                row("MirrorPeer/Ask", "cluster_id: '$cluster' free_space {}")
                        .forBrokers()
                        .tells("free_bytes"),
                row("Reporter/GetReport", "").forBrokers().tells("$id"),
                row(
                                "TransactionPeer/Confirm",
                                ENVELOPE + "add: true partitions {topic: '$topic' topic_id: '$id'} producer "
                                        + PRODUCER)
                        .forBrokers()
                        .changes(),
                row(
                                "TransactionPeer/WriteMarkers",
                                ENVELOPE + "markers {topic: '$topic' producer_id: $producer coordinator_epoch: 1000}")
                        .given(Scene::openTransaction)
                        .forBrokers()
                        .changes(),
                row("TransactionPeer/FindOwed", ENVELOPE + "markers {topic: '$topic' producer_id: $producer}")
                        .given(Scene::openTransaction)
                        .forBrokers()
                        .tells("owed: 0"),
                row("TransactionPeer/FindOutcomes", ENVELOPE + "logs {topic: '$topic' partition: 1000}")
                        .forBrokers()
                        .endsIn("UNKNOWN_TOPIC_OR_PARTITION"));
    }

    private static Row row(String method, String request) {
        return new Row(Protocol.GRPC, method, request);
    }
}
