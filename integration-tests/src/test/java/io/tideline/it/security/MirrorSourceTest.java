package io.tideline.it.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.tideline.log.state.EpochOffset;
import io.tideline.loop.Reply;
import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.record.BatchView;
import io.tideline.security.Credentials;
import io.tideline.security.SecurityProtocol;
import io.tideline.security.TlsFiles;
import io.tideline.server.mirror.kafka.KafkaSource;
import io.tideline.server.mirror.source.SourceAcls;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceCommits;
import io.tideline.server.mirror.source.SourceConfigFile;
import io.tideline.server.mirror.source.SourceFetch;
import io.tideline.server.mirror.source.SourceGroup;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.source.SourceOffsets;
import io.tideline.server.mirror.source.SourcePosition;
import io.tideline.server.mirror.source.SourceSettings;
import io.tideline.v1.ErrorCode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A mirror's connection to its source, which is here a secure Tideline. */
@Tag("full")
@ExtendWith(SharedGuardedBroker.class)
class MirrorSourceTest {
    private final GuardedBroker broker;
    private final Credentials administrator;
    private final List<SourceCluster> opened = new ArrayList<>();

    MirrorSourceTest(GuardedBroker broker) {
        this.broker = broker;
        this.administrator = broker.security().administrator();
    }

    @AfterEach
    void closeSources() {
        opened.forEach(SourceCluster::close);
    }

    @ParameterizedTest
    @CsvSource({"SASL_SSL, SCRAM-SHA-512", "SASL_SSL, PLAIN", "SASL_PLAINTEXT, SCRAM-SHA-256"})
    void logsInWithTheRightPasswordAndNamesAWrongOne(SecurityProtocol protocol, String mechanism) {
        Map<String, String> changes = Map.of("security.protocol", protocol.name(), "sasl.mechanism", mechanism);
        SourceMetadata metadata = call(open(protocol, administrator, changes)::metadata);
        assertThat(metadata.brokers()).containsOnlyKeys(1);

        ApiException failure = failureOf(open(protocol, new Credentials(administrator.user(), "a-guess"), changes));
        assertThat(failure.code()).isEqualTo(ErrorCode.AUTHENTICATION_FAILED);
        assertThat(failure.getMessage()).contains("password is wrong").doesNotContain("a-guess");
    }

    @ParameterizedTest
    @ValueSource(strings = {"JKS", "PKCS12"})
    void usesKeyStoresThatOnlyTheOperatorHas(String type, @TempDir Path directory) throws Exception {
        Map<String, String> pem = new TlsFiles(
                        Optional.of(broker.certificate(GuardedBroker.SUPER_SUBJECT)),
                        Optional.empty(),
                        Optional.of(broker.security().authority().certificate()))
                .inlined();
        KeyStore store = KeyStore.getInstance(type);
        store.load(null, null);
        store.setCertificateEntry("authority", certificatesIn(pem.get("ssl.truststore.certificates"))[0]);
        Certificate[] chain = certificatesIn(pem.get("ssl.keystore.certificate.chain"));
        var key = new PKCS8EncodedKeySpec(Base64.getDecoder()
                .decode(pem.get("ssl.keystore.key").lines().toList().get(1)));
        store.setKeyEntry(
                "own",
                KeyFactory.getInstance(chain[0].getPublicKey().getAlgorithm()).generatePrivate(key),
                "of-key".toCharArray(),
                chain);
        Path file = directory.resolve("store");
        try (var out = Files.newOutputStream(file)) {
            store.store(out, "of-store".toCharArray());
        }

        SourceCluster source = open(
                List.of(broker.kafkaAddress(SecurityProtocol.SSL)),
                Map.of(
                        "security.protocol", "SSL",
                        "ssl.keystore.type", type,
                        "ssl.keystore.location", file.toString(),
                        "ssl.keystore.password", "of-store",
                        "ssl.key.password", "of-key",
                        "ssl.truststore.location", file.toString(),
                        "ssl.truststore.password", "of-store"));
        Files.delete(file);

        assertThat(MirrorSourceTest.<SourceAcls>call(source::acls).enforced()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "SASL_SSL, SASL_PLAINTEXT",
        "SASL_SSL, PLAINTEXT",
        "SASL_PLAINTEXT, SASL_SSL",
        "SASL_PLAINTEXT, PLAINTEXT",
        "SSL, SASL_SSL"
    })
    void namesAProtocolThatIsNotTheListeners(SecurityProtocol listener, String protocol) {
        assertThat(failureOf(open(listener, administrator, Map.of("security.protocol", protocol))))
                .hasMessageContaining("security.protocol");
    }

    @Test
    void namesAnAuthorityThatIsNotTrusted() {
        Map<String, String> settings = new HashMap<>(broker.security().clientSettings(administrator));
        settings.remove("ssl.truststore.location");
        assertThat(failureOf(open(List.of(broker.kafkaAddress(SecurityProtocol.SASL_SSL)), settings)))
                .hasMessageContaining("not a trusted authority");
    }

    @Test
    void namesAnAddressThatIsUnreachableAndTriesTheNext() throws IOException {
        Address closed;
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            closed = new Address("127.0.0.1", socket.getLocalPort());
        }
        Map<String, String> settings = broker.security().clientSettings(administrator);
        assertThat(failureOf(open(List.of(closed), settings)))
                .hasMessage("The source at " + closed + " cannot be reached: Connection refused.");
        SourceMetadata metadata =
                call(open(List.of(closed, broker.kafkaAddress(SecurityProtocol.SASL_SSL)), settings)::metadata);
        assertThat(metadata.brokers()).hasSize(1);
    }

    @Test
    void readsBatchesOffsetsSettingsAndGroupsAndCreatesNothing() throws Exception {
        var partition = new PartitionName(broker.newName("source"), 0);
        String group = broker.newName("group");
        Map<String, Object> client = new HashMap<>(broker.security().clientSettings(administrator));
        client.put(
                "bootstrap.servers",
                broker.kafkaAddress(SecurityProtocol.SASL_SSL).toString());
        SourceCluster source = open(SecurityProtocol.SASL_SSL, administrator, Map.of());
        try (Admin admin = Admin.create(client)) {
            admin.createTopics(List.of(
                            new NewTopic(partition.topic(), 1, (short) 1).configs(Map.of("retention.ms", "86400000"))))
                    .all()
                    .get();
            admin.alterConsumerGroupOffsets(
                            group,
                            Map.of(
                                    new TopicPartition(partition.topic(), 0),
                                    new OffsetAndMetadata(1, Optional.of(0), "note")))
                    .all()
                    .get();
        }
        client.put("transactional.id", broker.newName("writer"));
        try (var producer = new KafkaProducer<>(client, new StringSerializer(), new StringSerializer())) {
            producer.initTransactions();
            producer.beginTransaction();
            for (int i = 0; i < 3; i++) {
                producer.send(new ProducerRecord<>(partition.topic(), "x".repeat(200_000)))
                        .get();
            }
            var missing = new PartitionName(broker.newName("missing"), 0);
            Map<PartitionName, SourceOffsets> offsets =
                    call(reply -> source.offsets(List.of(partition, missing), reply));
            assertThat(offsets).isEqualTo(Map.of(partition, new SourceOffsets(0, 0, 3)));
            SourceMetadata metadata = call(source::metadata);
            assertThat(metadata.topics()).doesNotContainKey(missing.topic());
            TopicId id = metadata.topics().get(partition.topic()).id();

            try (SourceFetch fetched = fetch(source, new SourcePosition(partition, id, 0, 0, -1))) {
                var batches = (SourceFetch.Batches) fetched.partitions().get(partition);
                BatchView first = BatchView.of(batches.bytes());
                assertThat(first.hasValidChecksum()).isTrue();
                assertThat(batches.bytes().remaining()).isEqualTo(2 * first.sizeInBytes());
                assertThat(batches.offsets()).isEqualTo(offsets.get(partition));
            }
            assertThat(refusal(source, new SourcePosition(partition, id, 0, 9, 0)))
                    .isEqualTo(new SourceFetch.Diverged(new EpochOffset(0, 3)));
            assertThat(refusal(source, new SourcePosition(partition, id, 0, 9, -1)))
                    .hasFieldOrPropertyWithValue("cause", SourceFetch.Cause.OUT_OF_RANGE);
            assertThat(refusal(source, new SourcePosition(partition, new TopicId(7, 7), 0, 0, -1)))
                    .hasFieldOrPropertyWithValue("cause", SourceFetch.Cause.UNKNOWN_TOPIC);
            producer.commitTransaction();
        }

        Map<String, SourceSettings> settings =
                call(reply -> source.topicSettings(List.of(partition.topic(), "gone"), reply));
        assertThat(settings).containsOnlyKeys(partition.topic());
        assertThat(settings.get(partition.topic()).overridden()).containsExactly("retention.ms");
        assertThat(settings.get(partition.topic()).inEffect()).containsEntry("cleanup.policy", "delete");
        List<SourceGroup> groups = call(source::groups);
        assertThat(groups).contains(new SourceGroup(group, SourceGroup.Kind.CONSUMER, false));
        Map<String, SourceCommits> commits = call(reply -> source.groupOffsets(List.of(group), reply));
        assertThat(commits.get(group).offsets()).isEqualTo(Map.of(partition, new SourceCommits.Commit(1, 0, "note")));
        Map<PartitionName, Long> sizes = call(source::sizes);
        assertThat(sizes.get(partition)).isBetween(600_000L, 601_000L);
        List<String> users = call(source::users);
        assertThat(users).contains(administrator.user());
    }

    @Test
    void namesAMissingRight() {
        SourceCluster source = open(SecurityProtocol.SASL_SSL, broker.newUser(), Map.of());
        assertThatThrownBy(() -> MirrorSourceTest.<SourceAcls>call(source::acls))
                .hasMessageContaining("Allow it Describe on the cluster");
    }

    @Test
    void closingFailsTheCallsUnderWayAndThoseAfter() throws IOException {
        try (var silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            SourceCluster source = open(List.of(new Address("127.0.0.1", silent.getLocalPort())), Map.of());
            assertThatThrownBy(() -> MirrorSourceTest.<SourceMetadata>call(reply -> {
                        source.metadata(reply);
                        source.close();
                    }))
                    .hasMessageContaining("have been closed");
            assertThat(failureOf(source)).hasMessageContaining("have been closed");
        }
    }

    private SourceCluster open(SecurityProtocol listener, Credentials login, Map<String, String> changes) {
        Map<String, String> settings = new HashMap<>(broker.security().clientSettings(login));
        settings.putAll(changes);
        return open(List.of(broker.kafkaAddress(listener)), settings);
    }

    private SourceCluster open(List<Address> bootstrap, Map<String, String> settings) {
        var source = new KafkaSource(SourceConfigFile.resolve(bootstrap, settings));
        opened.add(source);
        return source;
    }

    private static Certificate[] certificatesIn(String pem) throws CertificateException {
        return CertificateFactory.getInstance("X.509")
                .generateCertificates(new ByteArrayInputStream(pem.getBytes(UTF_8)))
                .toArray(Certificate[]::new);
    }

    private static SourceFetch fetch(SourceCluster source, SourcePosition position) {
        return call(reply -> source.fetch(1, List.of(position), 500_000, 0, reply));
    }

    private static SourceFetch.Result refusal(SourceCluster source, SourcePosition position) {
        try (SourceFetch fetched = fetch(source, position)) {
            return fetched.partitions().get(position.partition());
        }
    }

    private static ApiException failureOf(SourceCluster source) {
        return catchThrowableOfType(ApiException.class, () -> MirrorSourceTest.<SourceMetadata>call(source::metadata));
    }

    private static <T> T call(Consumer<Reply<T>> request) {
        var result = new CompletableFuture<T>();
        request.accept(Reply.of(result::complete, result::completeExceptionally));
        try {
            return result.orTimeout(60, TimeUnit.SECONDS).join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof ApiException failure ? failure : e;
        }
    }
}
