package io.tideline.coordinator.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.model.Failure;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AccessRulesTest {
    private static final Requester ALICE = new Requester("User:alice", "10.0.0.1");
    private static final Resource ORDERS = Resource.topic("orders");

    @Test
    void whatNoRuleAllowsIsDenied() {
        AccessRules rules = rules(allow(Operation.READ, "orders"));

        assertThat(rules.allows(ALICE, Operation.READ, ORDERS)).isTrue();
        assertThat(rules.allows(ALICE, Operation.WRITE, ORDERS)).isFalse();
        assertThat(rules.allows(ALICE, Operation.READ, Resource.topic("orders2")))
                .isFalse();
        assertThat(rules.allows(ALICE, Operation.READ, Resource.group("orders")))
                .isFalse();
        assertThat(rules.allows(new Requester("User:bob", "10.0.0.1"), Operation.READ, ORDERS))
                .isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "orders,false,true",
        "*,false,true",
        "ord,true,true",
        "orders,true,true",
        "ord,false,false",
        "orders2,true,false",
        "*,true,false"
    })
    void denialsAndGrantsMatchNamesAlike(String name, boolean prefixed, boolean matches) {
        Resource named = Resource.topic(name);

        assertThat(rules(new Acl(named, prefixed, "User:alice", "*", Operation.ALL, false))
                        .allows(ALICE, Operation.READ, ORDERS))
                .isEqualTo(matches);
        assertThat(rules(allow(Operation.READ, "orders"), new Acl(named, prefixed, "User:*", "*", Operation.ALL, true))
                        .allows(ALICE, Operation.READ, ORDERS))
                .isEqualTo(!matches);
    }

    @Test
    void aGrantImpliesDescribingAndADenialDoesNot() {
        AccessRules rules = rules(
                allow(Operation.WRITE, "orders"),
                allow(Operation.ALTER_CONFIGS, "orders"),
                new Acl(ORDERS, false, "User:alice", "*", Operation.READ, true));

        assertThat(Stream.of(Operation.values()).filter(operation -> rules.allows(ALICE, operation, ORDERS)))
                .containsExactly(
                        Operation.WRITE, Operation.DESCRIBE, Operation.DESCRIBE_CONFIGS, Operation.ALTER_CONFIGS);
    }

    @Test
    void aHostMatchesHoweverItIsSpelled() {
        AccessRules rules = rules(new Acl(ORDERS, false, "User:alice", "0:0:0:0:0:0:0:1", Operation.READ, false));

        assertThat(rules.allows(new Requester("User:alice", "::1"), Operation.READ, ORDERS))
                .isTrue();
        assertThat(rules.allows(ALICE, Operation.READ, ORDERS)).isFalse();
    }

    @Test
    void writingSomewhereNeedsAGrantThatIsNotWhollyDenied() {
        Acl prefix = new Acl(Resource.topic("ord"), true, "User:alice", "*", Operation.WRITE, false);
        Acl oneName = new Acl(Resource.topic("ord"), false, "User:alice", "*", Operation.WRITE, true);
        Acl shorterPrefix = new Acl(Resource.topic("o"), true, "User:alice", "*", Operation.WRITE, true);

        assertThat(rules(prefix, oneName).allowsOnAny(ALICE, Operation.WRITE, Resource.Type.TOPIC))
                .isTrue();
        assertThat(rules(prefix, shorterPrefix).allowsOnAny(ALICE, Operation.WRITE, Resource.Type.TOPIC))
                .isFalse();
        assertThat(rules(allow(Operation.READ, "*")).allowsOnAny(ALICE, Operation.WRITE, Resource.Type.TOPIC))
                .isFalse();
    }

    @Test
    void aRuleThatCouldNeverApplyIsRefused() {
        assertThatThrownBy(() -> new Acl(ORDERS, false, "alice", "*", Operation.READ, true))
                .hasMessageContaining("User:NAME");
        assertThatThrownBy(() -> new Acl(ORDERS, false, "User:alice", "db.internal", Operation.READ, true))
                .hasMessageContaining("IP address");
        assertThatThrownBy(() -> allow(Operation.READ, "")).hasMessageContaining("name of a resource");
    }

    /** The example of RFC 7677. Its server signature is made from the transcript and our server key. */
    @Test
    void credentialsAreThoseOfTheStandard() {
        byte[] salt = Base64.getDecoder().decode("W22ZaJ0SNY7soEsUEjb6gQ==");
        Mechanism mechanism = Mechanism.SCRAM_SHA_256;
        Credential credential = Credential.ofSaltedPassword(
                new Credential.Key("user", mechanism), 4096, salt, mechanism.saltedPassword("pencil", salt, 4096));
        String nonce = "rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
        String transcript =
                "n=user,r=rOprNGfwEbeRWgbNEkqO,r=" + nonce + ",s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096,c=biws,r=" + nonce;

        assertThat(mechanism.hmac(credential.serverKey().toByteArray(), transcript))
                .asBase64Encoded()
                .isEqualTo("6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
        assertThat(credential.accepts("pencil")).isTrue();
        assertThat(credential.accepts("Pencil")).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "@broker", "*", "ANONYMOUS", "CN=app", "a:b", "a\nb"})
    void noUserCanPassForSomethingElse(String name) {
        assertThatThrownBy(() -> Credential.checkName(name)).isInstanceOf(Failure.class);
    }

    private static Acl allow(Operation operation, String topic) {
        return new Acl(Resource.topic(topic), false, "User:alice", "*", operation, false);
    }

    private static AccessRules rules(Acl... acls) {
        return new AccessRules(List.of(), List.of(acls));
    }
}
