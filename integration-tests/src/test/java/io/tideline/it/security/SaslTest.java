package io.tideline.it.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.security.Credentials;
import io.tideline.security.SecurityProtocol;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import javax.security.sasl.SaslClient;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Logging in over Kafka's protocol. */
@ExtendWith(SharedGuardedBroker.class)
class SaslTest {
    private static final String SCRAM = "SCRAM-SHA-256";
    private static final String FAILED = "SASL_AUTHENTICATION_FAILED";

    private final GuardedBroker broker;
    private final Credentials administrator;

    SaslTest(GuardedBroker broker) {
        this.broker = broker;
        this.administrator = broker.security().administrator();
    }

    @ParameterizedTest
    @CsvSource({
        "SASL_SSL, SCRAM-SHA-256",
        "SASL_SSL, SCRAM-SHA-512",
        "SASL_SSL, PLAIN",
        "SASL_PLAINTEXT, SCRAM-SHA-256",
        "SASL_PLAINTEXT, SCRAM-SHA-512"
    })
    void onlyTheRightPasswordLogsInAndNoAnswerTellsWhoExists(SecurityProtocol listener, String mechanism) {
        Set<Answer> refusals = new HashSet<>();
        for (Credentials wrong : List.of(
                new Credentials(administrator.user(), "guess"),
                new Credentials("unheard-of", "guess"),
                broker.brokerLogin())) {
            try (KafkaLine line = broker.kafka(listener, Caller.NOBODY)) {
                refusals.add(line.logIn(mechanism, wrong));
                assertThat(Protocol.KAFKA.inspectCluster(line).errors()).containsExactly(Answer.DISCONNECTED);
            }
        }
        assertThat(refusals).singleElement().extracting(Answer::errors).isEqualTo(Set.of(FAILED));

        try (KafkaLine line = broker.kafka(listener, Caller.NOBODY)) {
            line.logIn(mechanism, administrator).succeeded();
            Protocol.KAFKA.inspectCluster(line).succeeded();
        }
    }

    @Test
    void plainIsNotOfferedWithoutTls() {
        try (KafkaLine line = connect()) {
            Answer answer = line.logIn("PLAIN", administrator);

            assertThat(answer.errors()).containsExactly("UNSUPPORTED_SASL_MECHANISM");
            assertThat(answer.text()).contains("mechanisms=[SCRAM-SHA-256, SCRAM-SHA-512]");
            assertThat(line.isClosedByBroker()).isTrue();
        }
    }

    @Test
    void aNameMayHoldACommaAndAPasswordAnything() {
        var login = new Credentials(broker.newName("last, first"), "p\u00e4ss:=, word");
        broker.change(AccessChange.ofPassword(login));
        for (String mechanism : List.of(SCRAM, "PLAIN")) {
            try (KafkaLine line = broker.kafka(SecurityProtocol.SASL_SSL, Caller.NOBODY)) {
                line.logIn(mechanism, login).succeeded();
                assertThat(Protocol.KAFKA.inspectCluster(line).text())
                        .contains("User:" + login.user() + " has no right");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"SCRAM-SHA-512", "PLAIN"})
    void afterTheFirstVersionOfTheHandshakeTokensComeBare(String mechanism) {
        try (KafkaLine line = broker.kafka(SecurityProtocol.SASL_SSL, Caller.NOBODY)) {
            assertThat(logsInWithBareTokens(line, mechanism, administrator)).isTrue();
            Protocol.KAFKA.inspectCluster(line).succeeded();
        }
        try (KafkaLine line = broker.kafka(SecurityProtocol.SASL_SSL, Caller.NOBODY)) {
            assertThat(logsInWithBareTokens(line, mechanism, new Credentials(administrator.user(), "guess")))
                    .isFalse();
        }
    }

    /** A bar stands for a zero byte. */
    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "PLAIN; ''",
                "PLAIN; admin",
                "PLAIN; |admin",
                "PLAIN; |admin|",
                "PLAIN; ||PASSWORD",
                "PLAIN; |admin|PASSWORD|",
                "PLAIN; other|admin|PASSWORD",
                "SCRAM-SHA-256; ''",
                "SCRAM-SHA-256; n,,n=admin",
                "SCRAM-SHA-256; n,,n=,r=nonce",
                "SCRAM-SHA-256; p=tls-unique,,n=admin,r=nonce",
                "SCRAM-SHA-256; n,a=other,n=admin,r=nonce",
                "SCRAM-SHA-256; |admin|PASSWORD"
            })
    void aMalformedFirstTokenFailsTheLogin(String mechanism, String token) {
        try (KafkaLine line = broker.kafka(SecurityProtocol.SASL_SSL, Caller.NOBODY)) {
            line.send("SaslHandshake", 1, "mechanism: '" + mechanism + "'").succeeded();
            assertFails(line, token.replace('|', '\0').replace("PASSWORD", administrator.password()));
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {"^.*$; ''", ",p=.*; ''", ",p=.*; ,p=!!!", ",p=.*; ,p=AAAA", ",r=; ,r=other", "c=biws; c=eSws"})
    void aSpoiltProofFailsTheLogin(String part, String replacement) {
        try (KafkaLine line = connect()) {
            assertFails(
                    line, proofFor(line, SaslClients.of(SCRAM, administrator)).replaceFirst(part, replacement));
        }
    }

    @Test
    void anExchangeCannotBeReplayed() {
        SaslClient client = SaslClients.of(SCRAM, administrator);
        byte[] first = SaslClients.reply(client, new byte[0]);
        try (KafkaLine overheard = connect();
                KafkaLine replay = connect()) {
            byte[] proof = SaslClients.reply(client, challenge(overheard, first));
            assertThat(overheard.authenticate(proof).errorCode()).isZero();

            challenge(replay, first);
            assertFails(replay, new String(proof, UTF_8));
        }
    }

    @Test
    void anUnknownUserIsChallengedLikeAKnownOne() {
        assertThat(saltAndIterationsOf("unheard-of"))
                .isEqualTo(saltAndIterationsOf("unheard-of"))
                .isNotEqualTo(saltAndIterationsOf("unheard-of-too"))
                .hasSameSizeAs(saltAndIterationsOf(administrator.user()))
                .endsWith(",i=4096");
    }

    @Test
    void aConnectionHasOneAttempt() {
        try (KafkaLine line = connect()) {
            line.logIn(SCRAM, new Credentials(administrator.user(), "guess"));
            assertThat(line.logIn(SCRAM, administrator).errors())
                    .singleElement()
                    .isIn("ILLEGAL_SASL_STATE", Answer.DISCONNECTED);
            assertThat(line.isClosedByBroker()).isTrue();
        }
        try (KafkaLine line = broker.kafka(broker.newUser())) {
            assertThat(line.logIn(SCRAM, administrator).errors()).containsExactly("ILLEGAL_SASL_STATE");
            assertThat(Protocol.KAFKA.inspectCluster(line).errors()).containsExactly("CLUSTER_AUTHORIZATION_FAILED");
        }
    }

    @Test
    void halfALoginIsNone() {
        try (KafkaLine line = connect()) {
            proofFor(line, SaslClients.of(SCRAM, administrator));
            assertThat(line.send("Metadata", "").errors()).containsExactly(Answer.DISCONNECTED);
        }
    }

    private KafkaLine connect() {
        return broker.kafka(SecurityProtocol.SASL_PLAINTEXT, Caller.NOBODY);
    }

    private String saltAndIterationsOf(String user) {
        try (KafkaLine line = connect()) {
            return new String(challenge(line, ("n,,n=" + user + ",r=nonce").getBytes(UTF_8)), UTF_8)
                    .replaceFirst("^r=[^,]*,", "");
        }
    }

    private static String proofFor(KafkaLine line, SaslClient client) {
        return new String(SaslClients.reply(client, challenge(line, SaslClients.reply(client, new byte[0]))), UTF_8);
    }

    private static byte[] challenge(KafkaLine line, byte[] firstToken) {
        line.send("SaslHandshake", 1, "mechanism: '" + SCRAM + "'").succeeded();
        var response = line.authenticate(firstToken);
        assertThat(response.errorCode()).isZero();
        return response.authBytes();
    }

    private void assertFails(KafkaLine line, String token) {
        var response = line.authenticate(token.getBytes(UTF_8));
        assertThat(Errors.forCode(response.errorCode()).name()).isEqualTo(FAILED);
        assertThat(response.errorMessage()).doesNotContain(broker.secrets());
        assertThat(line.send("Metadata", "").errors()).containsExactly(Answer.DISCONNECTED);
    }

    private static boolean logsInWithBareTokens(KafkaLine line, String mechanism, Credentials login) {
        line.send("SaslHandshake", 0, "mechanism: '" + mechanism + "'").succeeded();
        SaslClient client = SaslClients.of(mechanism, login);
        for (byte[] token = SaslClients.reply(client, new byte[0]); token.length > 0; ) {
            Optional<byte[]> challenge = line.exchangeBareToken(token);
            if (challenge.isEmpty()) {
                return false;
            }
            token = SaslClients.reply(client, challenge.get());
        }
        return client.isComplete();
    }
}
