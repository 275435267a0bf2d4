package io.tideline.it.security;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.TextFormat;
import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.security.Credentials;
import io.tideline.testing.Eventually;
import io.tideline.testing.TestBatches;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;

/**
 * A topic, a group and a transactional id that are one test's own. At first they are only names. Requests refer to them,
 * and to what becomes known of them, as {@code $topic} and so on.
 */
final class Scene {
    private static final Pattern VARIABLE = Pattern.compile("\\$(\\w+)");

    private final GuardedBroker broker;
    private final Map<String, String> values = new HashMap<>();
    private boolean populated;

    Scene(GuardedBroker broker) {
        this.broker = broker;
        Stream.of("topic", "group", "txn", "user").forEach(kind -> values.put(kind, broker.newName(kind)));
        values.putAll(
                Map.of("id", Uuid.randomUuid().toString(), "producer", "0", "member", "reader", "generation", "1"));
        values.putAll(Map.of("value", "stored-value", "retention", "987654321000", "note", "committed-note"));
        values.put("cluster", ask("Cluster/GetMetadata", "").field("cluster_id"));
        putBatch("batch", TestBatches.of(fill("$value")));
        putBatch("txnBatch", TestBatches.transactional(0, 0, 0, "pending"));
    }

    String fill(String template) {
        return VARIABLE.matcher(template)
                .replaceAll(name ->
                        Matcher.quoteReplacement(Objects.requireNonNull(values.get(name.group(1)), name.group())));
    }

    AccessResource resource(AccessResource.Type type) {
        return switch (type) {
            case TOPIC -> AccessResource.topic(fill("$topic"));
            case GROUP -> AccessResource.group(fill("$group"));
            case TRANSACTIONAL_ID -> AccessResource.transactionalId(fill("$txn"));
            case CLUSTER -> AccessResource.CLUSTER;
        };
    }

    /** The topic then holds {@code $value}, the group an offset with {@code $note}, and the transactional id a producer. */
    Scene populate() {
        values.put(
                "id",
                ask(
                                "Cluster/CreateTopic",
                                "name: '$topic' partitions: 1 settings {key: 'retention.ms' value: '$retention'}")
                        .succeeded()
                        .field("id"));
        Eventually.check(this::append);
        ask("Groups/CommitOffsets", "group: '$group' offsets {topic: '$topic' offset: 1 metadata: '$note'}")
                .succeeded();
        values.put(
                "producer",
                ask("Transactions/InitTransactions", "transactional_id: '$txn' timeout_ms: 600000")
                        .succeeded()
                        .field("producer_id"));
        putBatch("txnBatch", TestBatches.transactional(Long.parseLong(fill("$producer")), 0, 0, "pending"));
        populated = true;
        return this;
    }

    boolean isPopulated() {
        return populated;
    }

    void append() {
        ask("Records/Produce", GrpcRows.PRODUCE).succeeded();
    }

    void openTransaction() {
        ask("Records/Produce", GrpcRows.PRODUCE_IN_TRANSACTION).succeeded();
    }

    /** Returns once {@code $member} has been assigned the topic. */
    void joinGroup() {
        Eventually.check(() -> values.put(
                "generation", ask("Groups/Heartbeat", GrpcRows.JOIN).succeeded().field("member_epoch")));
        Eventually.check(
                () -> assertThat(ask("Groups/DescribeGroup", "group: '$group'").text())
                        .contains(fill("$topic")));
    }

    /** The group then waits for its leader's assignment. */
    void joinClassicGroup() {
        try (KafkaLine line = asAdministrator()) {
            Answer joined = line.send("JoinGroup", 3, fill(KafkaRows.JOIN)).succeeded();
            values.put("member", joined.field("memberId"));
            values.put("generation", joined.field("generationId"));
        }
    }

    void settleClassicGroup() {
        joinClassicGroup();
        try (KafkaLine line = asAdministrator()) {
            line.send("SyncGroup", 3, fill(KafkaRows.SYNC)).succeeded();
        }
    }

    /** Makes {@code $user}, with a right to the topic. */
    void addUser() {
        broker.change(AccessChange.ofPassword(new Credentials(fill("$user"), "unused")));
        broker.change(
                AccessChange.ofAcls(List.of(Right.topic(AccessOperation.READ).allow(fill("$user"), this)), List.of()));
    }

    void deleteTopic() {
        ask("Cluster/DeleteTopic", "name: '$topic'").succeeded();
    }

    /** All that an administrator can learn of these resources, and of the users and their rights. */
    String state() {
        return Stream.of(
                        ask("Cluster/GetMetadata", "topics: '$topic'"),
                        ask("Cluster/DescribePartitions", "topic: '$topic' partitions: 0"),
                        ask("Groups/DescribeGroup", "group: '$group'"),
                        ask("Groups/FetchOffsets", "group: '$group'"),
                        ask("Groups/FetchOffsets", "group: '$group' stable: true"),
                        ask("Transactions/DescribeTransaction", "transactional_id: '$txn'"),
                        ask("Security/DescribeAccess", ""))
                .map(Answer::text)
                .collect(Collectors.joining("\n"));
    }

    private Answer ask(String method, String request) {
        return broker.administrator().send(method, fill(request));
    }

    private KafkaLine asAdministrator() {
        return broker.kafka(broker.security().administrator());
    }

    private void putBatch(String name, ByteBuffer batch) {
        values.put(name + "Size", String.valueOf(batch.remaining()));
        values.put(name, TextFormat.escapeBytes(ByteString.copyFrom(batch)));
    }
}
