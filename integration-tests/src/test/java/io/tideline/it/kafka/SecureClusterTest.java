package io.tideline.it.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import com.google.common.collect.ObjectArrays;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import io.tideline.client.Producer;
import io.tideline.client.TidelineException;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SteadyWriter;
import io.tideline.it.fixture.TestCluster;
import io.tideline.it.fixture.TestTopic;
import io.tideline.model.Address;
import io.tideline.security.Credentials;
import io.tideline.security.Tls;
import io.tideline.security.TlsFiles;
import io.tideline.testing.Eventually;
import io.tideline.testkit.cluster.DevCertificateAuthority;
import io.tideline.testkit.cluster.DevDirectory;
import io.tideline.testkit.cluster.DevSecurity;
import io.tideline.testkit.process.SettingsFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import javax.net.ssl.SSLSocket;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Three brokers as {@code dev --secure} makes them, and an application that has only the rights that it needs. */
@Tag("full")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SecureClusterTest {
    private static final Credentials APP = new Credentials("app", "an application's password");
    private static final Gson JSON = new GsonBuilder().serializeNulls().create();

    private Path directory;
    private DevSecurity security;
    private TestCluster cluster;

    @BeforeAll
    void start(@TempDir Path temporary) throws Exception {
        directory = temporary;
        security = DevSecurity.prepare(new DevDirectory(directory));
        cluster = TestCluster.startSecure(directory, 3, security);
        try (Admin admin = Admin.create(kafkaSettings(security.administrator()))) {
            for (ScramMechanism mechanism : List.of(ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512)) {
                admin.alterUserScramCredentials(List.of(new UserScramCredentialUpsertion(
                                APP.user(), new ScramCredentialInfo(mechanism, 4096), APP.password())))
                        .all()
                        .get();
            }
            admin.createAcls(List.of(
                            allow(AclOperation.WRITE, ResourceType.TOPIC),
                            allow(AclOperation.READ, ResourceType.TOPIC),
                            allow(AclOperation.READ, ResourceType.GROUP)))
                    .all()
                    .get();
        }
    }

    @BeforeEach
    void heal() throws Exception {
        cluster.heal();
    }

    @AfterAll
    void stop() throws IOException {
        try (TestCluster stopping = cluster) {
            for (int id : stopping.ports().brokerIds()) {
                assertThat(stopping.logOf(id))
                        .doesNotContain(
                                "LEAK:",
                                "\tat ",
                                APP.password(),
                                security.administrator().password());
            }
        }
    }

    @Test
    void theLogNamesWhoChangedATopicOverEitherProtocol() throws Exception {
        String topic = cluster.createTopic(1).name();
        try (Admin admin = Admin.create(kafkaSettings(security.administrator()))) {
            var setting = new AlterConfigOp(new ConfigEntry("retention.ms", "900000"), AlterConfigOp.OpType.SET);
            admin.incrementalAlterConfigs(
                            Map.of(new ConfigResource(ConfigResource.Type.TOPIC, topic), List.of(setting)))
                    .all()
                    .get();
        }

        String who = "User:" + security.administrator().user() + " at 127.0.0.1";
        assertThat(cluster.logOf(1) + cluster.logOf(2) + cluster.logOf(3))
                .containsOnlyOnce(who + " created topic '" + topic + "'")
                .containsPattern(who + " with client id \".+\"(, relayed by a broker at 127.0.0.1)? altered topic '"
                        + topic + "'");
    }

    /** Each client writes in a codec of its own, and each reads what all wrote. */
    @Test
    void everyClientWritesAndReadsThroughALeaderKill() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        // KafkaJS reads only two of the codecs. Each broker leads a partition of this one.
        TestTopic plain = cluster.createTopic(3);
        var ordeal = new LeaderKill(
                topic,
                List.of("none", "gzip", "lz4", "zstd"),
                note -> new Note(note.key(), Objects.toString(note.value(), "-"), Map.of("writer", note.writer())));
        List<Future<?>> receipts = new ArrayList<>();
        Map<String, String> compressing = new HashMap<>(security.clientSettings(APP));
        compressing.put("compression.type", "zstd");
        try (Command kafkaJs = kafkaJs("produce.js", topic.name(), "none");
                Command kcat =
                        kcat("-P -E -Z -K: -X enable.idempotence=true -X batch.num.messages=20 -z lz4 -H writer=lz4 -t "
                                + topic.name());
                Command kcatReader = kcat("-C -E -u -o beginning -X check.crcs=true -t " + topic.name());
                Command kafkaJsReader = kafkaJs("consume.js", plain.name(), plain.name(), 10_000);
                var java = kafkaProducer("gzip");
                Producer tideline = cluster.producer(compressing);
                Producer uncompressed = cluster.producer(security.clientSettings(APP))) {
            IntStream.range(0, 3)
                    .forEach(partition -> uncompressed
                            .send(plain.record(partition, "before " + partition))
                            .join());
            Eventually.check(() -> assertThat(kafkaJsReader.output().lines()).hasSize(3));
            ordeal.run((codec, notes) -> {
                for (List<Note> batch : Lists.partition(notes, 20)) {
                    switch (codec) {
                        case "none" -> kafkaJs.type(JSON.toJson(batch) + "\n");
                        case "lz4" -> kcat.type(KcatTest.linesOf(batch));
                        case "gzip" -> batch.forEach(note -> receipts.add(java.send(note.forKafka(topic))));
                        default -> batch.forEach(note -> receipts.add(tideline.send(note.forGrpc(topic))));
                    }
                }
            });
            IntStream.range(0, 3)
                    .forEach(partition -> uncompressed
                            .send(plain.record(partition, "after " + partition))
                            .join());
            kafkaJs.succeeds();
            kcat.succeeds();
            for (Future<?> receipt : receipts) {
                receipt.get();
            }

            List<Note> stored = Note.readOverGrpc(topic);
            // KafkaJS is not idempotent by default, so its batch in flight at the kill may be stored twice.
            Set<Note> seen = new HashSet<>();
            ordeal.verify(stored.stream()
                    .filter(note -> seen.add(note) || !note.writer().equals("none"))
                    .toList());
            List<String> values = stored.stream().map(Note::value).toList();
            assertThat(readInGroup(topic, values.size())).isEqualTo(values);
            Eventually.check(() -> assertThat(kcatReader.output().lines()).containsExactlyElementsOf(values));
            Eventually.check(
                    () -> assertThat(kafkaJsReader.output().lines()).contains("after 0", "after 1", "after 2"));
        }
    }

    @Test
    void certificatesAndTheirAuthorityRotateUnderLoadWithNoFailedSend() throws Exception {
        DevCertificateAuthority next = DevCertificateAuthority.in(directory.resolve("next"), "CN=Next authority");
        String nextCertificate = Files.readString(next.issue("broker.pem", "CN=next"));
        Path trusted = security.authority().certificate();
        SettingsFile.writePrivately(trusted, Files.readString(trusted) + Files.readString(next.certificate()));
        TestTopic topic = cluster.createTopic(3);
        TestTopic other = cluster.createTopic(3);
        List<Future<?>> receipts = new ArrayList<>();

        try (var writer = SteadyWriter.start(topic);
                var java = kafkaProducer("none")) {
            SettingsFile.writePrivately(directory.resolve("security/broker.pem"), nextCertificate);
            Eventually.check(() -> {
                receipts.add(java.send(new ProducerRecord<>(other.name(), "while rotating")));
                for (int id : cluster.ports().brokerIds()) {
                    for (Address port : List.of(
                            cluster.ports().grpc(id),
                            cluster.ports().kafka(id),
                            cluster.ports().http(id))) {
                        assertThat(subjectAt(port, trusted)).isEqualTo("CN=next");
                    }
                }
            });
            SettingsFile.writePrivately(trusted, Files.readString(next.certificate()));
            // Every connection to and from it is made anew, under the new authority.
            int restarted = topic.leaderOf(0);
            cluster.stop(restarted);
            writer.awaitProgress();
            writer.easeOff();
            cluster.start(restarted);
            topic.awaitFullIsr();
            writer.awaitProgress();
            receipts.add(java.send(new ProducerRecord<>(other.name(), "after rotating")));

            writer.finishAndVerify();
            for (Future<?> receipt : receipts) {
                receipt.get();
            }
        }
    }

    /** Far more than the socket holds, and more than a broker keeps for a client that is slow to read. */
    @Test
    void largeFetchesArriveWholeWithoutSendfile() {
        TestTopic topic = cluster.createTopic(1);
        String[] values = IntStream.range(0, 20)
                .mapToObj(i -> (i + " ebb").repeat(100_000))
                .toArray(String[]::new);
        topic.write(values);

        assertThat(readInGroup(topic, values.length).equals(List.of(values))).isTrue();
    }

    @Test
    void anExpiredOrForeignCertificateIsRefusedInSoManyWords() throws Exception {
        DevCertificateAuthority foreign =
                DevCertificateAuthority.in(directory.resolve("foreign"), "CN=Foreign authority");
        Path expired = security.authority().issue("expired.pem", "CN=late", "-startdate", "-9d", "-validity", "1");
        String trusted = security.authority().certificate().toString();

        assertRefused(
                Map.of("ssl.truststore.location", foreign.certificate().toString()),
                "which is not a trusted authority");
        assertRefused(
                Map.of(
                        "ssl.truststore.location",
                        trusted,
                        "ssl.keystore.location",
                        foreign.issue("spy.pem", "CN=spy").toString()),
                "certificate that has not expired, from an authority that it trusts");
        assertThatThrownBy(() -> io.tideline.client.Admin.create(Map.of(
                        "bootstrap.servers",
                        cluster.grpcServers(),
                        "security.protocol",
                        "SSL",
                        "ssl.keystore.location",
                        expired.toString())))
                .hasMessageContaining("the certificate of CN=late expired at");
        assertThat(cluster.logOf(1))
                .contains(
                        "the certificate of CN=spy was issued by CN=Foreign authority, which is not a trusted authority");
    }

    @Test
    void kafkasToolsTakeTheFileAsItIs() throws Exception {
        Path config = new DevDirectory(directory).clientSettings();

        String listed = Command.start(Programs.kafka(
                        directory,
                        "org.apache.kafka.tools.AclCommand",
                        "--bootstrap-server",
                        cluster.bootstrapServers(),
                        "--command-config",
                        config,
                        "--list",
                        "--principal",
                        "User:app"))
                .result();

        assertThat(listed)
                .contains(
                        "resourceType=TOPIC, name=topic, patternType=PREFIXED",
                        "principal=User:app, host=*, operation=WRITE, permissionType=ALLOW");
    }

    private void assertRefused(Map<String, String> tls, String reason) {
        Map<String, String> settings = new HashMap<>(tls);
        settings.putAll(Map.of("bootstrap.servers", cluster.ports().grpc(1).toString(), "security.protocol", "SSL"));
        try (var admin = io.tideline.client.Admin.create(settings)) {
            assertThatThrownBy(admin::listTopics)
                    .isInstanceOfSatisfying(
                            TidelineException.class,
                            e -> assertThat(e.code()).isEqualTo(TidelineException.Code.AUTHENTICATION_FAILED))
                    .hasMessageContaining(reason);
        }
    }

    private static String subjectAt(Address port, Path trusted) throws IOException {
        Tls tls = new Tls(new TlsFiles(Optional.empty(), Optional.empty(), Optional.of(trusted)));
        try (var socket = (SSLSocket) tls.forJdk().getSocketFactory().createSocket(port.host(), port.port())) {
            socket.startHandshake();
            return socket.getSession().getPeerPrincipal().getName();
        }
    }

    private List<String> readInGroup(TestTopic topic, int count) {
        Map<String, Object> settings = kafkaSettings(APP);
        settings.putAll(Map.of(
                "group.id",
                topic.name() + "-java",
                "group.protocol",
                "consumer",
                "auto.offset.reset",
                "earliest",
                "max.partition.fetch.bytes",
                50 << 20));
        List<String> values = new ArrayList<>();
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of(topic.name()));
            Eventually.check(() -> {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> values.add(record.value()));
                assertThat(values.size()).isGreaterThanOrEqualTo(count);
            });
            consumer.commitSync();
        }
        return values;
    }

    private KafkaProducer<String, String> kafkaProducer(String codec) {
        Map<String, Object> settings = kafkaSettings(APP);
        settings.put("compression.type", codec);
        return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    }

    private Map<String, Object> kafkaSettings(Credentials login) {
        Map<String, Object> settings = new HashMap<>(security.clientSettings(login));
        settings.put("bootstrap.servers", cluster.bootstrapServers());
        return settings;
    }

    private Command kcat(String arguments) throws IOException {
        Path settings = directory.resolve("kcat.properties");
        SettingsFile.write(
                settings,
                "For kcat.",
                Map.of(
                        "bootstrap.servers",
                        cluster.bootstrapServers(),
                        "security.protocol",
                        "SASL_SSL",
                        "sasl.mechanism",
                        "SCRAM-SHA-256",
                        "sasl.username",
                        APP.user(),
                        "sasl.password",
                        APP.password(),
                        "ssl.ca.location",
                        security.authority().certificate().toString()));
        return Command.start(Programs.kcat(directory, ("-F " + settings + " -m 60 " + arguments)));
    }

    private Command kafkaJs(String script, Object... arguments) throws IOException {
        Object[] first = {Programs.source("kafkajs/" + script), cluster.bootstrapServers()};
        ProcessBuilder node = Programs.nodeWithKafkaJs(directory, ObjectArrays.concat(first, arguments, Object.class));
        node.environment()
                .putAll(Map.of(
                        "AUTHORITY",
                        security.authority().certificate().toString(),
                        "SASL_USER",
                        APP.user(),
                        "SASL_PASSWORD",
                        APP.password()));
        return Command.start(node);
    }

    /** On everything that is named as the tests name their topics. */
    private static AclBinding allow(AclOperation operation, ResourceType type) {
        return new AclBinding(
                new ResourcePattern(type, "topic", PatternType.PREFIXED),
                new AccessControlEntry("User:" + APP.user(), "*", operation, AclPermissionType.ALLOW));
    }
}
