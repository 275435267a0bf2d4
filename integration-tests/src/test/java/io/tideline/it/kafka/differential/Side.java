package io.tideline.it.kafka.differential;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import io.tideline.testing.Eventually;
import io.tideline.testkit.local.BrokerCluster;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;

/** One of the two clusters, spoken to only through Kafka's protocol. */
final class Side {
    private static final String ASSIGNMENTS = "[{partitionIndex: 0, brokerIds: [1, 2]},"
            + " {partitionIndex: 1, brokerIds: [1, 3]}, {partitionIndex: 2, brokerIds: [2, 1]},"
            + " {partitionIndex: 3, brokerIds: [3, 2]}]";
    private static final List<Integer> LEADERS = List.of(1, 1, 2, 3);

    private final BrokerCluster brokers;
    private final CaseFiles syntax;
    private final Set<Integer> up;
    private final Map<Integer, Wire> wires = new HashMap<>();
    private final Map<String, Uuid> topicIds = new HashMap<>();
    private final Requests requests = new Requests(topic -> topicIds.computeIfAbsent(topic, this::idOf));
    private final MemberIds memberIds = new MemberIds();
    private final Map<Uuid, String> topicNames = new HashMap<>();
    private long marker = System.currentTimeMillis();
    private int session;
    private int coordinator;
    private int txnCoordinator;
    private long producerId;
    private boolean unsettled;
    private boolean coordinatorsMayHaveMoved;

    Side(BrokerCluster brokers, CaseFiles syntax) {
        this.brokers = brokers;
        this.syntax = syntax;
        this.up = new TreeSet<>(brokers.ports().brokerIds());
        up.forEach(id -> wires.put(id, new Wire(brokers.ports().kafka(id))));
    }

    void prepare() throws IOException {
        awaitMembers();
        ask("CreateTopics {name: marker}");
    }

    ApiVersionsResponseData.ApiVersionCollection advertised() throws IOException {
        return ((ApiVersionsResponseData)
                        exchange(syntax.send("ApiVersions {}")).orElseThrow())
                .apiKeys();
    }

    /** Returns once every broker knows the topic, and each partition is led and followed. */
    void createTopic(String name) throws IOException {
        assertThat(ask("CreateTopics {name: %s, numPartitions: -1, replicationFactor: -1, assignments: %s}"
                        .formatted(name, ASSIGNMENTS)))
                .containsEntry("topics[" + name + "].errorCode", "NONE");
        // A broker may serve a partition before it lists the topic, or after.
        for (int broker : up) {
            Eventually.check(() -> assertThat(ask("Metadata @%d {name: %s}".formatted(broker, name)))
                    .containsEntry("topics[" + name + "].errorCode", "NONE"));
        }
        for (int partition = 0; partition < LEADERS.size(); partition++) {
            String ask =
                    "ListOffsets @%d {name: %s, partitionIndex: %d}".formatted(LEADERS.get(partition), name, partition);
            String error = "topics[%s].partitions[%d].errorCode".formatted(name, partition);
            Eventually.check(() -> assertThat(ask(ask)).containsEntry(error, "NONE"));
            // Tideline calls no offset out of range until the followers have found their leader.
            String pastTheEnd = "Fetch @%d {topic: %s, partition: %d, fetchOffset: 1}"
                    .formatted(LEADERS.get(partition), name, partition);
            Eventually.check(() -> assertThat(ask(pastTheEnd)).containsValue("OFFSET_OUT_OF_RANGE"));
        }
    }

    /** Lets {@code $member1} stand for the next id that is given out. */
    void forgetMembers() {
        memberIds.clear();
    }

    void disconnect() throws IOException {
        for (Wire wire : wires.values()) {
            wire.disconnect();
        }
    }

    void stop(int broker) throws IOException, InterruptedException {
        disconnect();
        brokers.stop(broker);
        up.remove(broker);
        awaitMembers();
    }

    /** Returns once the broker is back in every ISR. */
    void start(int broker) throws IOException, InterruptedException {
        brokers.start(broker);
        up.add(broker);
        awaitMembers();
        Eventually.check(() -> assertThat(metadata("{topics: null}").topics())
                .flatMap(topic -> topic.partitions())
                .filteredOn(partition -> partition.replicaNodes().contains(broker))
                .allMatch(partition -> partition.isrNodes().contains(broker)));
    }

    /** Sends a request once every broker knows of all earlier changes to topics. */
    Map<String, String> tell(Case.Send step, short version) throws IOException {
        boolean changesTopics = step.api().forwardable;
        if (unsettled && !changesTopics) {
            settle();
        }
        if (coordinatorsMayHaveMoved && !changesTopics) {
            awaitCoordinator();
            awaitTransactionCoordinator();
        }
        coordinatorsMayHaveMoved = step.api() == ApiKeys.ELECT_LEADERS || (coordinatorsMayHaveMoved && changesTopics);
        unsettled = changesTopics;
        Map<String, String> answer = step.api() == ApiKeys.INIT_PRODUCER_ID
                // Kafka refuses until it has aborted what was open, and its clients ask again.
                ? Eventually.get(
                        () -> linesOf(exchange(step, version)),
                        lines -> !lines.containsValue("CONCURRENT_TRANSACTIONS"))
                : linesOf(exchange(step, version));
        if (step.api() == ApiKeys.END_TXN) {
            awaitMarkers();
        }
        if (changesTopics) {
            topicIds.clear();
        }
        return answer;
    }

    /** A broker applies changes in order, but shows one before it has acted on it. So it takes two to be sure. */
    private void settle() throws IOException {
        for (int round = 0; round < 2; round++) {
            String value = String.valueOf(++marker);
            ask("IncrementalAlterConfigs {resourceName: marker, name: retention.ms, value: '%s'}".formatted(value));
            for (int broker : up) {
                String describe = "DescribeConfigs @%d {resourceName: marker, configurationKeys: [retention.ms]}"
                        .formatted(broker);
                Eventually.check(() -> assertThat(ask(describe)).containsValue(value));
            }
        }
    }

    private void awaitMembers() {
        for (int broker : up) {
            Eventually.check(() -> {
                try {
                    assertThat(ask("Metadata @" + broker + " {topics: []}"))
                            .extractingByKeys("brokers[1]", "brokers[2]", "brokers[3]")
                            .filteredOn(Objects::nonNull)
                            .hasSameSizeAs(up);
                } catch (IOException e) {
                    throw new AssertionError("Broker " + broker + " does not listen", e);
                }
            });
        }
        // A Kafka broker has no producer ids until it is first asked for one.
        for (int broker : up) {
            Eventually.check(
                    () -> assertThat(ask("InitProducerId @" + broker + " {}")).containsEntry("errorCode", "NONE"));
        }
        awaitCoordinator();
        awaitTransactionCoordinator();
        unsettled = true;
    }

    /** The offsets topic has one partition, which is created on first use and loaded by each new leader. */
    private void awaitCoordinator() {
        Eventually.check(() -> {
            Map<String, String> found = ask("FindCoordinator {coordinatorKeys: [any]}");
            assertThat(found).containsEntry("coordinators[any].errorCode", "NONE");
            coordinator = Integer.parseInt(found.get("coordinators[any].nodeId"));
            assertThat(up).contains(coordinator);
            assertThat(ask("OffsetFetch {groups: [{groupId: any, topics: null}]}"))
                    .containsEntry("groups[any].errorCode", "NONE");
        });
    }

    /** As that for groups. Every broker must know where it is, to check a transaction's first write. */
    private void awaitTransactionCoordinator() {
        Eventually.check(() -> {
            Set<String> named = new TreeSet<>();
            for (int broker : up) {
                named.add(ask("FindCoordinator @%d {keyType: 1, coordinatorKeys: [any]}".formatted(broker))
                        .get("coordinators[any].nodeId"));
            }
            assertThat(named).hasSize(1);
            txnCoordinator = Integer.parseInt(named.iterator().next());
            assertThat(up).contains(txnCoordinator);
            assertThat(ask("InitProducerId {transactionalId: any}")).containsEntry("errorCode", "NONE");
        });
    }

    /** Both clusters answer EndTxn before they write its markers. */
    private void awaitMarkers() {
        Eventually.check(() -> assertThat(ask("ListTransactions {stateFilters: [PrepareCommit, PrepareAbort]}"))
                .containsEntry("errorCode", "NONE")
                .doesNotContainValue(Answer.PRESENT));
    }

    private Map<String, String> ask(String line) throws IOException {
        return linesOf(exchange(syntax.send(line)));
    }

    private MetadataResponseData metadata(String changes) throws IOException {
        return (MetadataResponseData)
                exchange(syntax.send("Metadata " + changes)).orElseThrow();
    }

    private Optional<ApiMessage> exchange(Case.Send step) throws IOException {
        return exchange(step, step.api().latestVersion(false));
    }

    private Optional<ApiMessage> exchange(Case.Send step, short version) throws IOException {
        String body = memberIds
                .resolve(step.body().toString())
                .replace("$long", "x".repeat(5_000))
                .replace("$pid", String.valueOf(producerId))
                .replace("$session", String.valueOf(session));
        ApiMessage request =
                requests.build(step.api(), JsonParser.parseString(body).getAsJsonObject());
        Optional<ApiMessage> response = wires.get(brokerFor(step)).exchange(request, version);
        if (response.orElse(null) instanceof FetchResponseData fetched && fetched.sessionId() != 0) {
            session = fetched.sessionId();
        }
        if (response.orElse(null) instanceof InitProducerIdResponseData granted && granted.errorCode() == 0) {
            producerId = granted.producerId();
        }
        if (response.orElse(null) instanceof JoinGroupResponseData joined) {
            memberIds.note(joined.memberId());
        }
        return response;
    }

    private int brokerFor(Case.Send step) throws IOException {
        return switch (step.target()) {
            case "controller" -> metadata("{topics: []}").controllerId();
            case "other" -> metadata("{topics: []}").controllerId() == 1 ? 2 : 1;
            case "coordinator" -> coordinator;
            case "txnCoordinator" -> txnCoordinator;
            case "txnBystander" -> txnCoordinator == 1 ? 2 : 1;
            case "bystander" -> coordinator == 1 ? 2 : 1;
            default -> Integer.parseInt(step.target());
        };
    }

    private Map<String, String> linesOf(Optional<ApiMessage> response) {
        return response.map(message -> Answer.linesOf(message, brokers.ports().first(), this::nameOf))
                .map(memberIds::disguise)
                .orElse(Map.of("connection", "closed"));
    }

    /** Only an id that was sent is known by name. Any other is just an id. */
    private String nameOf(Uuid id) {
        return topicNames.getOrDefault(id, "an id");
    }

    private Uuid idOf(String topic) {
        try {
            Uuid id = metadata("{name: '" + topic + "'}")
                    .topics()
                    .iterator()
                    .next()
                    .topicId();
            if (id.equals(Uuid.ZERO_UUID)) {
                UUID invented = UUID.nameUUIDFromBytes(topic.getBytes(UTF_8));
                id = new Uuid(invented.getMostSignificantBits(), invented.getLeastSignificantBits());
            }
            topicNames.put(id, topic);
            return id;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
