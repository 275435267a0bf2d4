package io.tideline.it.security;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.EventLoopGroup;
import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessCodec;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.access.Acl;
import io.tideline.internal.ChangeAccessResponse;
import io.tideline.internal.SecurityGrpc;
import io.tideline.model.Address;
import io.tideline.security.Credentials;
import io.tideline.security.SecurityProtocol;
import io.tideline.security.Tls;
import io.tideline.security.TlsFiles;
import io.tideline.server.access.SecurityPolicy;
import io.tideline.testing.Eventually;
import io.tideline.testkit.cluster.BrokerOverrides;
import io.tideline.testkit.cluster.DevDirectory;
import io.tideline.testkit.cluster.DevSecurity;
import io.tideline.testkit.cluster.Ports;
import io.tideline.testkit.local.LocalCluster;
import io.tideline.wire.Dialer;
import io.tideline.wire.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** One secure broker and its ZooKeeper, in this JVM. Kafka's protocol has a listener of each secure kind. */
final class GuardedBroker implements AutoCloseable {
    /** Of a certificate that is a super user. */
    static final String SUPER_SUBJECT = "CN=root";

    private static final String PASSWORD_START = "open-sesame-";

    private final Path directory;
    private final DevSecurity security;
    private final Ports ports = Ports.anyFree(3);
    private final EventLoopGroup loops = Transport.newLoops("guarded-broker-test", 1);
    private final Map<Optional<Path>, Tls> tls = new ConcurrentHashMap<>();
    private final AtomicInteger names = new AtomicInteger();
    private final LocalCluster cluster;
    private final Optional<Path> ownCertificate;
    private final GrpcLine administrator;

    /** @param certificatesRequired whether a connection must show one, where otherwise it may */
    GuardedBroker(Path directory, boolean certificatesRequired) throws IOException, InterruptedException {
        this.directory = directory;
        security = DevSecurity.prepare(new DevDirectory(directory));

        Map<String, String> settings = settings();
        settings.put("ssl.client.auth", certificatesRequired ? "required" : "requested");
        cluster = LocalCluster.builder(directory)
                .inThisJvm()
                .ports(new Ports(ports.first(), 1, ports.zooKeeperPort()))
                .settings(settings)
                .overrides(Map.of(1, new BrokerOverrides(Map.of("listeners", listeners()), List.of())))
                .start();
        ownCertificate =
                Optional.of(Path.of(settings.get(TlsFiles.CERTIFICATE.name()))).filter(any -> certificatesRequired);
        administrator = grpc(new Caller(Optional.of(security.administrator()), ownCertificate));
    }

    /** Returns once it has an administrator, and coordinates groups and transactions. */
    void awaitService() {
        try (GrpcLine asBroker = grpc(new Caller(Optional.of(brokerLogin()), ownCertificate))) {
            Eventually.check(() ->
                    assertThat(asBroker.send("Cluster/GetMetadata", "").text()).contains("controller_id"));
            change(asBroker, AccessChange.ofPassword(security.administrator()));
        }
        Eventually.check(() -> {
            administrator.send("Cluster/FindCoordinator", "group: 'any'").succeeded();
            administrator
                    .send("Cluster/FindCoordinator", "transactional_id: 'any'")
                    .succeeded();
            administrator.send("Groups/FetchOffsets", "group: 'any'").succeeded();
            administrator
                    .send("Transactions/InitTransactions", "transactional_id: 'any' timeout_ms: 60000")
                    .succeeded();
        });
    }

    DevSecurity security() {
        return security;
    }

    Credentials brokerLogin() {
        return new Credentials(Credentials.BROKER, security.brokerSettings().get(SecurityPolicy.SECRETS.name()));
    }

    /** What nothing may tell, as it is set and as it travels. All of {@link #newUser}'s passwords begin alike. */
    List<String> secrets() {
        Credentials administrator = security.administrator();
        return List.of(
                PASSWORD_START,
                administrator.password(),
                administrator.toHeader(),
                brokerLogin().password(),
                brokerLogin().toHeader(),
                security.brokerSettings().get("zookeeper.password"),
                "PRIVATE KEY");
    }

    /** Belongs to the broker: do not close it. */
    GrpcLine administrator() {
        return administrator;
    }

    /** A name that no other test has, nor is any part of. */
    String newName(String kind) {
        return "%s-%04d".formatted(kind, names.incrementAndGet());
    }

    /** One without rights. */
    Credentials newUser() {
        var login = new Credentials(newName("user"), PASSWORD_START + UUID.randomUUID());
        change(AccessChange.ofPassword(login));
        return login;
    }

    void letDescribeCluster(String user) {
        change(AccessChange.ofAcls(
                List.of(new Acl(
                        AccessResource.CLUSTER, false, Acl.USER + user, Acl.ANY, AccessOperation.DESCRIBE, false)),
                List.of()));
    }

    /** Made when it is first asked for. */
    Path certificate(String subject, String... keytoolOptions) throws IOException, InterruptedException {
        String name = subject.replaceAll("\\W", "_") + ".pem";
        Path file = new DevDirectory(directory).security().resolve(name);
        return Files.exists(file) ? file : security.authority().issue(name, subject, keytoolOptions);
    }

    /** Returns once the change is in force. */
    void change(AccessChange change) {
        change(administrator, change);
    }

    Address grpcAddress() {
        return ports.grpc(1);
    }

    Address httpAddress() {
        return ports.http(1);
    }

    Address kafkaAddress(SecurityProtocol protocol) {
        return ports.kafka(List.of(SecurityProtocol.SASL_SSL, SecurityProtocol.SASL_PLAINTEXT, SecurityProtocol.SSL)
                        .indexOf(protocol)
                + 1);
    }

    GrpcLine grpc(Caller caller) {
        return new GrpcLine(Dialer.over(tlsOf(caller), caller.login()).dial(grpcAddress(), loops));
    }

    /** It has yet to log in. */
    KafkaLine kafka(SecurityProtocol protocol, Caller caller) {
        Address address = kafkaAddress(protocol);
        return new KafkaLine(protocol.usesTls() ? connectWithTls(address, caller) : connect(address));
    }

    /** It has logged in. */
    KafkaLine kafka(Credentials login) {
        KafkaLine line = kafka(SecurityProtocol.SASL_SSL, Caller.NOBODY);
        line.logIn("PLAIN", login).succeeded();
        return line;
    }

    HttpLine http(Caller caller) {
        return new HttpLine(connectWithTls(httpAddress(), caller), caller.login());
    }

    Socket connect(Address address) {
        try {
            var socket = new Socket(address.host(), address.port());
            socket.setSoTimeout((int) Eventually.PATIENCE.toMillis());
            socket.setTcpNoDelay(true);
            return socket;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The handshake comes with the first read or write. */
    Socket connectWithTls(Address address, Caller caller) {
        try {
            return tlsOf(caller)
                    .forJdk()
                    .getSocketFactory()
                    .createSocket(connect(address), address.host(), address.port(), true);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        administrator.close();
        cluster.close();
        loops.shutdownGracefully(0, 0, TimeUnit.SECONDS).syncUninterruptibly();
    }

    private Tls tlsOf(Caller caller) {
        return tls.computeIfAbsent(
                caller.certificate(),
                own -> new Tls(new TlsFiles(
                        own, Optional.empty(), Optional.of(security.authority().certificate()))));
    }

    private static void change(GrpcLine line, AccessChange change) {
        var service = SecurityGrpc.newBlockingStub(line.channel());
        assertThat(service.changeAccess(AccessCodec.encode(change)))
                .isEqualTo(ChangeAccessResponse.getDefaultInstance());
    }

    private Map<String, String> settings() {
        Map<String, String> settings = security.brokerSettings();
        settings.merge("super.users", ";User:" + SUPER_SUBJECT, String::concat);

        settings.put("zookeeper.session.timeout.ms", "30000");

        settings.put("num.network.threads", "2");

        settings.put("offsets.topic.num.partitions", "1");
        settings.put("transaction.state.log.num.partitions", "1");
        return settings;
    }

    private String listeners() {
        return "GRPC://%s,HTTP://%s,SASL_SSL://%s,SASL_PLAINTEXT://%s,SSL://%s"
                .formatted(
                        grpcAddress(),
                        httpAddress(),
                        kafkaAddress(SecurityProtocol.SASL_SSL),
                        kafkaAddress(SecurityProtocol.SASL_PLAINTEXT),
                        kafkaAddress(SecurityProtocol.SSL));
    }
}
