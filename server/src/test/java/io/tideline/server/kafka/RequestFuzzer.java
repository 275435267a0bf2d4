package io.tideline.server.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.api.BugDetectors;
import io.tideline.server.kafka.wire.ApiSpec;
import io.tideline.testing.TestBatches;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.AlterClientQuotasRequestData;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.AlterReplicaLogDirsRequestData;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsAssignment;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData.DeleteTopicState;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.ElectLeadersRequestData;
import org.apache.kafka.common.message.ElectLeadersRequestData.TopicPartitions;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.ListConfigResourcesRequestData;
import org.apache.kafka.common.message.ListPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.UnregisterBrokerRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;

/**
 * A Jazzer target. A real broker answers any request in a form that Kafka's client can read, or closes its connection,
 * and logs no fault. An input is a byte that picks the API, one that picks the version, and the body. With a negative
 * first byte, the rest goes to the socket as it is.
 */
public final class RequestFuzzer {
    private static final int MAX_PARTITIONS = 8;
    private static final String TOPIC = "orders";
    private static RequestFuzzer underJazzer;

    record Sample(ApiMessage request, int version) {}

    private final TestCluster cluster;
    private Requests topic;

    RequestFuzzer(TestCluster cluster) {
        this.cluster = cluster;
        restoreTopics();
        cluster.awaitCoordinators();
    }

    public static void fuzzerInitialize() throws Exception {
        BugDetectors.allowNetworkConnections((host, port) -> host.equals("127.0.0.1") || host.equals("localhost"));
        underJazzer =
                new RequestFuzzer(TestCluster.start(Files.createTempDirectory(Path.of("."), "fuzz"), 1, Map.of()));
    }

    public static void fuzzerTestOneInput(byte[] input) {
        underJazzer.run(input);
    }

    void run(byte[] input) {
        if (input.length < 2) {
            return;
        }
        try (BrokerLog log = BrokerLog.open()) {
            try (Wire wire = cluster.connect(1)) {
                if (input[0] < 0) {
                    wire.write(Arrays.copyOfRange(input, 1, input.length));
                } else {
                    ApiSpec api = KafkaApis.all().get(input[0] % KafkaApis.all().size());
                    int version = api.oldest() + Byte.toUnsignedInt(input[1]) % (api.newest() - api.oldest() + 1);
                    ask(wire, ApiKeys.forId(api.key()), (short) version, ByteBuffer.wrap(input, 2, input.length - 2));
                }
            }
            assertThat(log.errors()).isEmpty();
        }
    }

    List<byte[]> seeds() {
        List<byte[]> seeds = new ArrayList<>();
        for (Sample sample : samples(topic)) {
            ApiSpec api = KafkaApis.find(sample.request().apiKey());
            ByteBuffer body = Wire.encode(sample.request(), sample.version());
            seeds.add(ByteBuffer.allocate(2 + body.remaining())
                    .put((byte) KafkaApis.all().indexOf(api))
                    .put((byte) (sample.version() - api.oldest()))
                    .put(body)
                    .array());
        }
        byte[] raw = Wire.frame(topic.produce(0, "raw"), 9, 1);
        seeds.add(ByteBuffer.allocate(1 + raw.length).put((byte) -1).put(raw).array());
        return seeds;
    }

    /** A good request in each version of each API. */
    static List<Sample> samples(Requests topic) {
        List<Sample> samples = new ArrayList<>();
        for (ApiSpec api : KafkaApis.all()) {
            for (int version = api.oldest(); version <= api.newest(); version++) {
                samples.add(new Sample(sample(ApiKeys.forId(api.key()), version, topic), version));
            }
        }
        return samples;
    }

    private void ask(Wire wire, ApiKeys api, short version, ByteBuffer body) {
        ApiMessage understood = ApiMessageType.fromApiKey(api.id).newRequest();
        try {
            understood.read(new ByteBufferAccessor(body.duplicate()), version);
        } catch (RuntimeException malformed) {
            wire.write(wire.expect(api, version, body));
            assertThat(wire.isClosedByBroker()).isTrue();
            return;
        }
        if (isTooCostly(understood)) {
            return;
        }
        wire.write(wire.expect(api, version, body));
        boolean mayNotAnswer = (understood instanceof ProduceRequestData produce && produce.acks() == 0)
                || (understood instanceof FetchRequestData fetch && fetch.maxWaitMs() > 10)
                || api == ApiKeys.JOIN_GROUP
                || api == ApiKeys.SYNC_GROUP;
        if (!mayNotAnswer) {
            wire.receive();
        }
        if (api == ApiKeys.CREATE_TOPICS || api == ApiKeys.DELETE_TOPICS) {
            restoreTopics();
        }
    }

    private static boolean isTooCostly(ApiMessage request) {
        return (request instanceof CreateTopicsRequestData create
                        && create.topics().stream().anyMatch(topic -> topic.numPartitions() > MAX_PARTITIONS))
                || (request instanceof CreatePartitionsRequestData grow
                        && grow.topics().stream().anyMatch(topic -> topic.count() > MAX_PARTITIONS));
    }

    private void restoreTopics() {
        List<String> names = new ArrayList<>();
        cluster.metadata(1).topics().forEach(present -> names.add(present.name()));
        if (!names.remove(TOPIC)) {
            topic = Requests.create(cluster, TOPIC, List.of(List.of(1), List.of(1)));
        }
        try (Wire wire = cluster.connect(1)) {
            wire.call(new DeleteTopicsRequestData().setTopicNames(names), 5);
        }
    }

    private static ApiMessage sample(ApiKeys api, int version, Requests topic) {
        String name = topic.topic();
        return switch (api) {
            case PRODUCE -> topic.produce(0, "paid", "shipped");
            case FETCH ->
                topic.fetch(Requests.readAt(0, 1), Requests.readAt(1, 0)).setSessionEpoch(0);
            case LIST_OFFSETS -> topic.listOffsets(TestBatches.TIMESTAMP);
            case OFFSET_FOR_LEADER_EPOCH -> topic.endOfEpoch(0);
            case DELETE_RECORDS -> topic.deleteRecords(1);
            case METADATA -> new MetadataRequestData().setTopics(List.of(new MetadataRequestTopic().setName(name)));
            case API_VERSIONS -> ApiVersionsTest.hello();
            case INIT_PRODUCER_ID -> new InitProducerIdRequestData().setTransactionalId(null);
            case FIND_COORDINATOR ->
                version < 4
                        ? new FindCoordinatorRequestData().setKey("readers")
                        : new FindCoordinatorRequestData().setCoordinatorKeys(List.of("readers"));
            case CONSUMER_GROUP_HEARTBEAT,
                    CONSUMER_GROUP_DESCRIBE,
                    JOIN_GROUP,
                    SYNC_GROUP,
                    HEARTBEAT,
                    LEAVE_GROUP,
                    OFFSET_COMMIT,
                    OFFSET_FETCH,
                    OFFSET_DELETE,
                    LIST_GROUPS,
                    DESCRIBE_GROUPS,
                    DELETE_GROUPS -> GroupSamples.of(api, version, name);
            case SASL_HANDSHAKE,
                    SASL_AUTHENTICATE,
                    DESCRIBE_ACLS,
                    CREATE_ACLS,
                    DELETE_ACLS,
                    DESCRIBE_USER_SCRAM_CREDENTIALS,
                    ALTER_USER_SCRAM_CREDENTIALS -> SecuritySamples.of(api, name);
            case DESCRIBE_CLUSTER -> new DescribeClusterRequestData();
            case DESCRIBE_TOPIC_PARTITIONS ->
                new DescribeTopicPartitionsRequestData()
                        .setCursor(new DescribeTopicPartitionsRequestData.Cursor()
                                .setTopicName(name)
                                .setPartitionIndex(1));
            case LIST_CONFIG_RESOURCES -> new ListConfigResourcesRequestData();
            case DESCRIBE_CLIENT_QUOTAS -> new DescribeClientQuotasRequestData();
            case ALTER_CLIENT_QUOTAS ->
                new AlterClientQuotasRequestData()
                        .setEntries(List.of(new AlterClientQuotasRequestData.EntryData()
                                .setOps(List.of(new AlterClientQuotasRequestData.OpData()))));
            case ALTER_REPLICA_LOG_DIRS -> {
                var directory = new AlterReplicaLogDirsRequestData.AlterReplicaLogDir().setPath("/data");
                directory
                        .topics()
                        .add(new AlterReplicaLogDirsRequestData.AlterReplicaLogDirTopic()
                                .setName(name)
                                .setPartitions(List.of(0)));
                var request = new AlterReplicaLogDirsRequestData();
                request.dirs().add(directory);
                yield request;
            }
            case DESCRIBE_LOG_DIRS -> new DescribeLogDirsRequestData().setTopics(null);
            case DESCRIBE_CONFIGS ->
                new DescribeConfigsRequestData()
                        .setIncludeSynonyms(true)
                        .setResources(List.of(
                                new DescribeConfigsResource()
                                        .setResourceType((byte) 2)
                                        .setResourceName(name),
                                new DescribeConfigsResource()
                                        .setResourceType((byte) 4)
                                        .setResourceName("1")));
            case DELETE_TOPICS ->
                version < 6
                        ? new DeleteTopicsRequestData().setTopicNames(List.of("new"))
                        : new DeleteTopicsRequestData().setTopics(List.of(new DeleteTopicState().setName("new")));
            case ADD_PARTITIONS_TO_TXN,
                    ADD_OFFSETS_TO_TXN,
                    TXN_OFFSET_COMMIT,
                    END_TXN,
                    WRITE_TXN_MARKERS,
                    DESCRIBE_PRODUCERS,
                    DESCRIBE_TRANSACTIONS,
                    LIST_TRANSACTIONS -> TransactionSamples.of(api, version, topic);
            case CREATE_TOPICS -> Requests.creation("new", Map.of("retention.ms", "5000"));
            case CREATE_PARTITIONS -> {
                var request = new CreatePartitionsRequestData().setValidateOnly(true);
                var replicas = List.of(new CreatePartitionsAssignment().setBrokerIds(List.of(1)));
                request.topics()
                        .add(new CreatePartitionsTopic()
                                .setName(name)
                                .setCount(3)
                                .setAssignments(replicas));
                yield request;
            }
            case ELECT_LEADERS -> {
                var request = new ElectLeadersRequestData();
                request.topicPartitions()
                        .add(new TopicPartitions().setTopic(name).setPartitions(List.of(0)));
                yield request;
            }
            case ALTER_CONFIGS -> {
                var request = new AlterConfigsRequestData();
                var resource = new AlterConfigsRequestData.AlterConfigsResource()
                        .setResourceType((byte) 2)
                        .setResourceName(name);
                resource.configs()
                        .add(new AlterConfigsRequestData.AlterableConfig()
                                .setName("segment.bytes")
                                .setValue("4096"));
                request.resources().add(resource);
                yield request;
            }
            case INCREMENTAL_ALTER_CONFIGS -> {
                var request = new IncrementalAlterConfigsRequestData();
                var resource = new IncrementalAlterConfigsRequestData.AlterConfigsResource()
                        .setResourceType((byte) 2)
                        .setResourceName(name);
                resource.configs()
                        .add(new IncrementalAlterConfigsRequestData.AlterableConfig()
                                .setName("cleanup.policy")
                                .setConfigOperation((byte) 2)
                                .setValue("delete"));
                request.resources().add(resource);
                yield request;
            }

            case ALTER_PARTITION_REASSIGNMENTS ->
                new AlterPartitionReassignmentsRequestData()
                        .setTopics(List.of(new AlterPartitionReassignmentsRequestData.ReassignableTopic()
                                .setName(name)
                                .setPartitions(
                                        List.of(new AlterPartitionReassignmentsRequestData.ReassignablePartition()
                                                .setReplicas(List.of(1))))));
            case UNREGISTER_BROKER -> new UnregisterBrokerRequestData().setBrokerId(1_000_000);
            case LIST_PARTITION_REASSIGNMENTS -> new ListPartitionReassignmentsRequestData();
            default -> throw new AssertionError(api + " is served, and needs a sample here");
        };
    }
}
