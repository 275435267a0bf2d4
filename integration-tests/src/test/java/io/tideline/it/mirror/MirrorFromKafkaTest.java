package io.tideline.it.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ObjectArrays;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.TestCluster;
import io.tideline.it.fixture.TestTopic;
import io.tideline.it.kafka.Programs;
import io.tideline.testing.Eventually;
import io.tideline.testing.Prerequisites;
import io.tideline.testkit.cluster.DevCertificateAuthority;
import io.tideline.testkit.cluster.DevDirectory;
import io.tideline.testkit.cluster.DevSecurity;
import io.tideline.testkit.cluster.Ports;
import io.tideline.testkit.local.KafkaCluster;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The source is the current Kafka, which also has a listener with TLS, SCRAM and ACLs. Each test has its own topics. */
@Tag("full")
class MirrorFromKafkaTest {
    private static final String PASSWORD = "a-password-of-the-source";

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    static Path directory;

    private static DevCertificateAuthority authority;
    private static KafkaCluster kafka;
    private static MirrorScene scene;

    @BeforeAll
    static void start() throws IOException, InterruptedException {
        authority = DevCertificateAuthority.in(directory.resolve("authority"), "CN=The source's authority");
        Map<String, String> settings = QuickKafkaSettings.with(Map.of(
                "broker.session.timeout.ms", "4000",
                "broker.heartbeat.interval.ms", "500",
                "sasl.enabled.mechanisms", "SCRAM-SHA-512",
                "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config",
                        "org.apache.kafka.common.security.scram.ScramLoginModule required;",
                "ssl.keystore.type", "PEM",
                "ssl.keystore.location",
                        authority.issue("kafka.pem", "CN=localhost").toString(),
                "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                "super.users", "User:ANONYMOUS"));
        kafka = new KafkaCluster(
                Programs.installed("kafka"), Programs.SMALL_JVM, directory.resolve("kafka"), 1, settings);
        scene = MirrorScene.start(directory, kafka);
    }

    @AfterAll
    static void stop() throws IOException {
        if (scene != null) {
            scene.close();
        }
    }

    @Test
    void everyKindOfTopicAndGroupMovesUnderLoad() throws Exception {
        new MoveUnderLoad(scene).run();
    }

    @Test
    void streamsCountsOnWithItsStateDirectory() throws Exception {
        assertThat(new StreamsMove(scene, "kept").run(true)).doesNotContainPattern("restored [1-9]");
    }

    @Test
    void streamsCountsOnWithoutItsStateDirectory() throws Exception {
        assertThat(new StreamsMove(scene, "dropped").run(false)).containsPattern("restored [1-9]");
    }

    @Test
    void aProducerThatComesEarlyWaitsForPromotionAndSoDoesAnOpenTransaction() throws Exception {
        TopicPartition early = scene.source().createTopic("switch.early", "old");
        TopicPartition open = scene.source().createTopic("switch.open");
        scene.mirrorTopicsNamed("switch");

        try (var waiting = scene.target().producer(Map.of());
                var atomic = scene.source().producer(Map.of("transactional.id", "switch"))) {
            var ack = waiting.send(new ProducerRecord<>(early.topic(), "new"));
            atomic.initTransactions();
            atomic.beginTransaction();
            atomic.send(new ProducerRecord<>(open.topic(), "pending")).get();

            assertThat(scene.mirror("promote", "switch", "--timeout", "0").refusal())
                    .contains("Nothing was promoted", open.toString(), "transaction");
            assertThat(ack).isNotDone();

            scene.mirror("promote", "switch", "--topics", early.topic()).succeeds();
            assertThat(ack.get(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS)
                            .offset())
                    .isEqualTo(1);

            try (Command promotion = scene.mirror("promote", "switch")) {
                atomic.commitTransaction();
                promotion.succeeds();
            }
        }
        assertThat(scene.target().committedValues(early)).containsExactly("old", "new");
        assertThat(scene.target().committedValues(open)).containsExactly("pending");
    }

    @Test
    void aSecuredSourceNeedsTheRightPasswordAndRightsAndShowsNoSecret() throws Exception {
        scene.source().createTopic("guarded", "a", "b");
        var credential = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096);
        scene.source()
                .admin()
                .alterUserScramCredentials(List.of(new UserScramCredentialUpsertion("mirror", credential, PASSWORD)))
                .all()
                .get();
        allow("mirror", AclOperation.DESCRIBE, ResourceType.CLUSTER, "kafka-cluster");
        allow("mirror", AclOperation.DESCRIBE, ResourceType.GROUP, "*");
        allow("mirror", AclOperation.DESCRIBE_CONFIGS, ResourceType.TOPIC, "guarded");
        allow("mirror", AclOperation.DESCRIBE, ResourceType.TOPIC, "guarded");
        allow("billing", AclOperation.WRITE, ResourceType.TOPIC, "guarded");
        allow("billing", AclOperation.WRITE, ResourceType.TOPIC, "elsewhere");
        Path home = directory.resolve("secure");
        DevSecurity security = DevSecurity.prepare(new DevDirectory(home));
        try (TestCluster cluster = TestCluster.startSecure(home, 1, security)) {
            List<Command> commands = new ArrayList<>();
            commands.add(createSecurely(cluster, PASSWORD + "x").failsWith(1, "The login to the source", "failed"));
            commands.add(createSecurely(cluster, PASSWORD).failsWith(1, "guarded", "Read"));
            allow("mirror", AclOperation.READ, ResourceType.TOPIC, "guarded");
            Eventually.check(
                    () -> commands.add(createSecurely(cluster, PASSWORD).succeeds()));
            assertThat(commands.get(2).output()).contains("Passwords do not carry over");
            for (String line : List.of("status guarded --wait", "list --format json", "promote guarded")) {
                commands.add(asAdministrator(cluster, (Object[]) ("mirror " + line).split(" "))
                        .succeeds());
            }

            assertThat(new TestTopic(cluster, "guarded").values(0)).containsExactly("a", "b");
            assertThat(asAdministrator(cluster, "acl", "list").result())
                    .contains("User:billing")
                    .doesNotContain("elsewhere");
            for (Command command : commands) {
                assertThat(command.output() + command.errors()).doesNotContain(PASSWORD);
            }
            assertThat(cluster.logOf(1)).contains("created mirror 'guarded'").doesNotContain(PASSWORD);
        }
    }

    @Test
    void aSourceThatIsLargerThanTheDiskIsRefused() throws Exception {
        Prerequisites.require("root".equals(System.getProperty("user.name")), "Only root can mount a file system.");
        scene.source()
                .createTopic(
                        "bulky", Collections.nCopies(40, "x".repeat(1_000_000)).toArray(String[]::new));
        Path home = directory.resolve("small");
        String disk =
                Files.createDirectories(new DevDirectory(home).broker(1).data()).toString();
        Command.program(directory, "mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk)
                .succeeds();
        try (TestCluster small = TestCluster.start(home, 1, Map.of())) {
            small.command(
                            directory,
                            "mirror",
                            "create",
                            "bulky",
                            "--from",
                            kafka.bootstrapServers(),
                            "--topics",
                            "bulky")
                    .failsWith(1, "MiB of disk");
            assertThat(small.admin().listTopics()).isEmpty();
        } finally {
            Command.program(directory, "umount", "--lazy", disk).succeeds();
        }
    }

    @Test
    void aMirrorThatCannotWorkIsNotCreated() throws Exception {
        TopicPartition taken = scene.source().createTopic("taken", "theirs");
        scene.target().createTopic("taken", "ours");
        Object nobody = Ports.anyFree(1).kafka(1);

        scene.mirror("create", "bad", "--from", nobody).failsWith(1, nobody.toString());
        scene.mirror("create", "bad", "--from", kafka.secureServers()).failsWith(1, "security.protocol");
        scene.mirror("create", "bad", "--from", scene.target().servers()).failsWith(1, "itself");
        scene.mirror("create", "bad", "--from", kafka.bootstrapServers(), "--topics", "taken")
                .failsWith(1, "taken", "exist here already");
        scene.mirror("create", "bad", "--from", kafka.bootstrapServers(), "--topics", "*")
                .failsWith(2, "--topics");
        scene.mirror("status", "bad").failsWith(1, "no mirror");

        assertThat(scene.target().committedValues(taken)).containsExactly("ours");
        assertThat(scene.source().committedValues(taken)).containsExactly("theirs");
    }

    @Test
    void theCopyOutlivesATopicThatIsDeletedOrMadeAgainAtTheSource() throws Exception {
        TopicPartition topic = scene.source().createTopic("doomed", "first", "life");
        scene.mirrorTopicsNamed("doomed");

        scene.source().admin().deleteTopics(List.of(topic.topic())).all().get();
        awaitProblem("doomed", "no longer has");
        scene.source().createTopic("doomed", "its", "second", "and longer", "life");
        awaitProblem("doomed", "made again");

        assertThat(scene.mirror("promote", "doomed", "--timeout", "0").refusal())
                .contains("doomed");
        assertThat(scene.target().committedValues(topic)).containsExactly("first", "life");
        scene.mirror("delete", "doomed").succeeds();
    }

    private static void awaitProblem(String mirror, String words) {
        Eventually.check(() -> assertThat(
                        scene.cluster().admin().mirrors().describe(mirror).problems())
                .anyMatch(problem -> problem.contains(words)));
    }

    private static void allow(String user, AclOperation operation, ResourceType type, String name)
            throws ExecutionException, InterruptedException {
        var acl = new AclBinding(
                new ResourcePattern(type, name, PatternType.LITERAL),
                new AccessControlEntry("User:" + user, "*", operation, AclPermissionType.ALLOW));
        scene.source().admin().createAcls(List.of(acl)).all().get();
    }

    /** The file is as Windows PowerShell saves it, with a key store and settings that a mirror has no use for. */
    private static Command createSecurely(TestCluster cluster, String password)
            throws IOException, GeneralSecurityException {
        KeyStore trusted = KeyStore.getInstance("JKS");
        trusted.load(null, null);
        try (InputStream in = Files.newInputStream(authority.certificate());
                OutputStream out = Files.newOutputStream(directory.resolve("trusted.jks"))) {
            trusted.setCertificateEntry(
                    "ca", CertificateFactory.getInstance("X.509").generateCertificate(in));
            trusted.store(out, PASSWORD.toCharArray());
        }
        String settings = """
                # The mirror's login
                bootstrap.servers=elsewhere.invalid:9093
                acks=all
                security.protocol = SASL_SSL
                sasl.mechanism=SCRAM-SHA-512
                sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \\
                    username="mirror" \\
                    password="%s";
                ssl.truststore.location=trusted.jks
                ssl.truststore.password=%s
                """.formatted(password, PASSWORD);
        Path file = Files.writeString(
                directory.resolve("client.properties"),
                "\uFEFF" + settings.replace("\n", "\r\n"),
                StandardCharsets.UTF_16LE);
        return asAdministrator(
                cluster,
                "mirror",
                "create",
                "guarded",
                "--from",
                kafka.secureServers(),
                "--from-config",
                file,
                "--topics",
                "guarded");
    }

    private static Command asAdministrator(TestCluster cluster, Object... arguments) throws IOException {
        Object login = "--config=" + cluster.plan().directory().clientSettings();
        return cluster.command(directory, ObjectArrays.concat(login, arguments));
    }
}
