package io.tideline.coordinator.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.model.ApiException;
import io.tideline.security.ScramCredential;
import io.tideline.security.ScramMechanism;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AccessRulesTest {
    private static final Requester ALICE = new Requester("User:alice", "10.0.0.1");
    private static final AccessResource ORDERS = AccessResource.topic("orders");

    @Test
    void whatNoRuleAllowsIsDenied() {
        AccessRules rules = rules(allow(AccessOperation.READ, "orders"));

        assertThat(rules.allows(ALICE, AccessOperation.READ, ORDERS)).isTrue();
        assertThat(rules.allows(ALICE, AccessOperation.WRITE, ORDERS)).isFalse();
        assertThat(rules.allows(ALICE, AccessOperation.READ, AccessResource.topic("orders2")))
                .isFalse();
        assertThat(rules.allows(ALICE, AccessOperation.READ, AccessResource.group("orders")))
                .isFalse();
        assertThat(rules.allows(new Requester("User:bob", "10.0.0.1"), AccessOperation.READ, ORDERS))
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
        AccessResource named = AccessResource.topic(name);

        assertThat(rules(new Acl(named, prefixed, "User:alice", "*", AccessOperation.ALL, false))
                        .allows(ALICE, AccessOperation.READ, ORDERS))
                .isEqualTo(matches);
        assertThat(rules(new Acl(named, prefixed, "User:bob", "*", AccessOperation.WRITE, true))
                        .covers(ORDERS))
                .isEqualTo(matches);
        assertThat(rules(
                                allow(AccessOperation.READ, "orders"),
                                new Acl(named, prefixed, "User:*", "*", AccessOperation.ALL, true))
                        .allows(ALICE, AccessOperation.READ, ORDERS))
                .isEqualTo(!matches);
    }

    @Test
    void aGrantImpliesDescribingAndADenialDoesNot() {
        AccessRules rules = rules(
                allow(AccessOperation.WRITE, "orders"),
                allow(AccessOperation.ALTER_CONFIGS, "orders"),
                new Acl(ORDERS, false, "User:alice", "*", AccessOperation.READ, true));

        assertThat(Stream.of(AccessOperation.values()).filter(operation -> rules.allows(ALICE, operation, ORDERS)))
                .containsExactly(
                        AccessOperation.WRITE,
                        AccessOperation.DESCRIBE,
                        AccessOperation.DESCRIBE_CONFIGS,
                        AccessOperation.ALTER_CONFIGS);
    }

    @Test
    void aHostMatchesHoweverItIsSpelled() {
        AccessRules rules = rules(new Acl(ORDERS, false, "User:alice", "0:0:0:0:0:0:0:1", AccessOperation.READ, false));

        assertThat(rules.allows(new Requester("User:alice", "::1"), AccessOperation.READ, ORDERS))
                .isTrue();
        assertThat(rules.allows(ALICE, AccessOperation.READ, ORDERS)).isFalse();
    }

    @Test
    void writingSomewhereNeedsAGrantThatIsNotWhollyDenied() {
        Acl prefix = new Acl(AccessResource.topic("ord"), true, "User:alice", "*", AccessOperation.WRITE, false);
        Acl oneName = new Acl(AccessResource.topic("ord"), false, "User:alice", "*", AccessOperation.WRITE, true);
        Acl shorterPrefix = new Acl(AccessResource.topic("o"), true, "User:alice", "*", AccessOperation.WRITE, true);

        assertThat(rules(prefix, oneName).allowsOnAny(ALICE, AccessOperation.WRITE, AccessResource.Type.TOPIC))
                .isTrue();
        assertThat(rules(prefix, shorterPrefix).allowsOnAny(ALICE, AccessOperation.WRITE, AccessResource.Type.TOPIC))
                .isFalse();
        assertThat(rules(allow(AccessOperation.READ, "*"))
                        .allowsOnAny(ALICE, AccessOperation.WRITE, AccessResource.Type.TOPIC))
                .isFalse();
    }

    @Test
    void aRuleThatCouldNeverApplyIsRefused() {
        assertThatThrownBy(() -> new Acl(ORDERS, false, "alice", "*", AccessOperation.READ, true))
                .hasMessageContaining("User:NAME");
        assertThatThrownBy(() -> new Acl(ORDERS, false, "User:alice", "db.internal", AccessOperation.READ, true))
                .hasMessageContaining("IP address");
        assertThatThrownBy(() -> allow(AccessOperation.READ, "")).hasMessageContaining("name of a resource");
    }

    /** The example of RFC 7677. Its server signature is made from the transcript and our server key. */
    @Test
    void credentialsAreThoseOfTheStandard() {
        byte[] salt = Base64.getDecoder().decode("W22ZaJ0SNY7soEsUEjb6gQ==");
        ScramMechanism mechanism = ScramMechanism.SCRAM_SHA_256;
        ScramCredential credential = ScramCredential.ofSaltedPassword(
                new ScramCredential.Key("user", mechanism), 4096, salt, mechanism.saltedPassword("pencil", salt, 4096));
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
        assertThatThrownBy(() -> ScramCredential.checkName(name)).isInstanceOf(ApiException.class);
    }

    private static Acl allow(AccessOperation operation, String topic) {
        return new Acl(AccessResource.topic(topic), false, "User:alice", "*", operation, false);
    }

    private static AccessRules rules(Acl... acls) {
        return new AccessRules(List.of(), List.of(acls));
    }
}
