package io.tideline.it.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.security.Credentials;
import io.tideline.security.SecurityProtocol;
import io.tideline.testing.CapturedLog;
import io.tideline.testing.Eventually;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the log and the answers tell, and what they keep back. {@link SharedGuardedBroker} searches every test's log for secrets. */
@ExtendWith(SharedGuardedBroker.class)
class DisclosureTest {
    private final GuardedBroker broker;
    private final Credentials administrator;

    DisclosureTest(GuardedBroker broker) {
        this.broker = broker;
        this.administrator = broker.security().administrator();
    }

    @ParameterizedTest
    @EnumSource
    void refusalsAreLoggedWithWhoAndWhat(Protocol protocol, CapturedLog log) {
        Credentials user = broker.newUser();
        String refused = "WARN Refused User:" + user.user() + " at 127.0.0.1: ";

        protocol.inspectCluster(broker, Caller.with(user));
        protocol.inspectCluster(broker, Caller.with(new Credentials(user.user(), user.password() + "!")));

        log.awaitEntry(refused + "it has no right to describe the cluster");
        log.awaitEntry(refused + "its password is wrong");
    }

    @Test
    void aRefusalNamesItsResourceOnOneLine(CapturedLog log) {
        Credentials user = broker.newUser();
        try (Line grpc = broker.grpc(Caller.with(user));
                Line kafka = broker.kafka(user)) {
            grpc.send("Cluster/DeleteTopic", "name: 'orders'");
            grpc.send("Reporter/GetReport", "");
            kafka.send("DeleteGroups", "groupsNames: ['one\\nERROR two']");
        }

        String refused = "WARN Refused User:" + user.user() + " at 127.0.0.1: ";
        log.awaitEntry(refused + "it has no right to delete topic 'orders'");
        log.awaitEntry(refused + "only brokers may call tideline.internal.Reporter/GetReport");
        log.awaitEntry(refused + "it has no right to delete group 'one?ERROR two'");
    }

    @Test
    void notEvenAnAdministratorIsToldASecret() {
        try (Line kafka = broker.kafka(administrator);
                Line http = broker.http(Caller.with(administrator))) {
            Answer settings = kafka.send(
                    "DescribeConfigs",
                    4,
                    "includeSynonyms: true, includeDocumentation: true, resources: [{resourceType: 4, resourceName: '1'}]");
            Answer users = broker.administrator().send("Security/DescribeAccess", "");

            assertThat(settings.text())
                    .contains("name='inter.broker.secret', value=null", "name='zookeeper.password', value=null");
            assertThat(users.text()).contains(administrator.user()).doesNotContain("salt", "stored_key", "server_key");
            assertThat(List.of(
                            settings,
                            users,
                            http.send("/metrics", ""),
                            http.send("/status/feed", ""),
                            broker.administrator().send("Operator/Survey", "")))
                    .allSatisfy(answer -> assertThat(answer.succeeded().text()).doesNotContain(broker.secrets()));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aSecretInTheWrongPlaceIsNotRepeated(Protocol protocol) {
        for (Credentials misplaced : List.of(
                new Credentials(administrator.password(), administrator.user()),
                new Credentials(administrator.user(), broker.brokerLogin().password()),
                new Credentials(Credentials.BROKER, administrator.password()))) {
            Answer answer = protocol.inspectCluster(broker, Caller.with(misplaced));

            assertThat(answer.errors()).containsExactly(protocol.unauthenticated());
            assertThat(answer.text()).doesNotContain(broker.secrets());
        }
    }

    @Test
    void theBrokersSecretOpensNoPage() {
        assertThat(Protocol.HTTP
                        .inspectCluster(broker, Caller.with(broker.brokerLogin()))
                        .errors())
                .containsExactly("401");
    }

    @ParameterizedTest
    @EnumSource
    void aPasswordSentWithoutTlsIsNotLogged(Protocol protocol, CapturedLog log) {
        try (Line line = new HttpLine(broker.connect(protocol.address(broker)), Optional.of(administrator))) {
            assertThat(line.send("/", "").errors()).containsExactly(Answer.DISCONNECTED);
        }

        log.awaitEntry("it speaks plain text, and the listener "
                + (protocol == Protocol.KAFKA ? SecurityProtocol.SASL_SSL : protocol) + " needs TLS");
        // Netty would quote the bytes in hexadecimal.
        String quoted = HexFormat.of().formatHex(administrator.toHeader().getBytes(UTF_8));
        assertThat(log.entries()).noneMatch(entry -> entry.contains(quoted));
    }

    @Test
    void aTopicsIdDoesNotGiveAwayItsName() {
        Scene scene = new Scene(broker).populate();
        try (Line line = broker.kafka(broker.newUser())) {
            assertThat(List.of(
                            line.send("Produce", 13, scene.fill(KafkaRows.PRODUCE)),
                            line.send("Fetch", 13, scene.fill(KafkaRows.fetch(0, 0))),
                            line.send("DeleteTopics", 6, scene.fill("topics: [{name: null, topicId: '$id'}]"))))
                    .allSatisfy(answer -> {
                        assertThat(answer.errors()).containsExactly("TOPIC_AUTHORIZATION_FAILED");
                        assertThat(answer.text()).doesNotContain(scene.fill("$topic"));
                    });
        }
    }

    @Test
    void askingAboutATopicCreatesItOnlyForThoseWhoMay() {
        Scene scene = new Scene(broker);
        Credentials user = broker.newUser();
        String request = scene.fill("allowAutoTopicCreation: true, topics: [{name: '$topic'}]");
        try (Line line = broker.kafka(user)) {
            broker.change(AccessChange.ofAcls(
                    List.of(Right.topic(AccessOperation.WRITE).allow(user.user(), scene)), List.of()));
            assertThat(line.send("Metadata", 12, request).errors()).containsExactly("TOPIC_AUTHORIZATION_FAILED");
            assertThat(scene.state()).contains(scene.fill("Topic \\'$topic\\' does not exist"));

            broker.change(AccessChange.ofAcls(
                    List.of(Right.topic(AccessOperation.CREATE).allow(user.user(), scene)), List.of()));
            Eventually.check(() -> line.send("Metadata", 12, request).succeeded());
        }
    }
}
