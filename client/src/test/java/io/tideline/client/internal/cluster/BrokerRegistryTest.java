package io.tideline.client.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.model.Address;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.GetMetadataResponse;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class BrokerRegistryTest {
    private static final Address SEED = new Address("seed", 1);
    private static final Address A = new Address("a", 1);
    private static final Address B = new Address("b", 1);
    private static final long SECOND = 1_000_000_000;

    private long now;
    private final BrokerRegistry book = new BrokerRegistry(List.of(SEED), Duration.ofSeconds(60), () -> now);

    private void seedAnswers(String clusterId) {
        var metadata = GetMetadataResponse.newBuilder().setClusterId(clusterId);
        metadata.addBrokersBuilder().setId(1).setHost("a").setPort(1);
        metadata.addBrokersBuilder().setId(2).setHost("b").setPort(1);
        book.answered(SEED);
        book.learn(SEED, metadata.build());
    }

    @Test
    void brokersTakeTurnsAndASuspectGoesLastForAWhile() {
        seedAnswers("c");
        assertThat(List.of(book.candidates().get(0), book.candidates().get(0))).containsExactlyInAnyOrder(A, B);
        book.suspect(A);
        assertThat(book.candidates()).containsExactly(B, SEED, A);
        now += 6 * SECOND;
        assertThat(book.candidates()).endsWith(SEED);
    }

    @Test
    void aClusterThatRestartsUnderAnotherNameThanItAdvertisesIsNoDeadEnd() {
        seedAnswers("c");
        List.of(A, B, SEED).forEach(address -> book.failed(address, "refused"));
        now += 60 * SECOND;
        assertThat(book.fatalError()).isEmpty();
        seedAnswers("c");
        assertThat(book.fatalError()).isEmpty();
    }

    @Test
    void advertisedAddressesAreADeadEndOnlyIfNoneHasEverAnswered() {
        seedAnswers("c");
        List.of(A, B).forEach(address -> book.failed(address, "refused"));
        seedAnswers("c");
        now += 2 * SECOND;
        assertThat(book.fatalError().orElseThrow()).hasMessageContaining("seed:1 answers");

        book.answered(B);
        book.failed(B, "refused");
        assertThat(book.fatalError()).isEmpty();
    }

    @Test
    void silenceIsADeadEndOnlyOnceItHasLastedButARefusedConnectionAtOnce() {
        book.timedOut(SEED, "no answer in time");
        now += 59 * SECOND;
        book.timedOut(SEED, "no answer in time");
        assertThat(book.fatalError()).isEmpty();
        now += SECOND;
        assertThat(book.fatalError().orElseThrow()).hasMessageContaining("no answer in time");

        book.failed(SEED, "connection refused");
        assertThat(book.fatalError().orElseThrow()).hasMessageContaining("connection refused");
    }

    @Test
    void timeoutsLengthenTheWaitOnlyForAnAddressThatHasNeverAnswered() {
        seedAnswers("c");
        List.of(A, A, SEED).forEach(address -> book.timedOut(address, "no answer in time"));

        assertThat(book.timeoutsBeforeFirstAnswer(A)).isEqualTo(2);
        assertThat(book.timeoutsBeforeFirstAnswer(SEED)).isZero();
    }

    @Test
    void advertisedAddressesThatAreOnlySlowAreNoDeadEnd() {
        seedAnswers("c");
        List.of(A, B).forEach(address -> book.timedOut(address, "no answer in time"));
        seedAnswers("c");
        now += 2 * SECOND;
        assertThat(book.fatalError()).isEmpty();
    }

    @Test
    void aRefusalOutlastsANewConnectionButNotAnAnswer() {
        book.refused(SEED, "The password is wrong.");
        book.connected(SEED);
        assertThat(book.fatalError().orElseThrow().code()).isEqualTo(ErrorCode.AUTHENTICATION_FAILED);

        book.answered(SEED);
        assertThat(book.fatalError()).isEmpty();
    }

    @Test
    void theRefusalOfABrokerThatHasLeftDoesNotMakeAnOutageADeadEnd() {
        seedAnswers("c");
        book.refused(new Address("retired", 1), "Its certificate has expired.");
        List.of(A, B, SEED).forEach(address -> book.failed(address, "refused"));
        assertThat(book.fatalError()).isEmpty();
    }

    @Test
    void refusesAnotherClusterAtTheSameAddress() {
        seedAnswers("first");
        assertThatThrownBy(() -> seedAnswers("second")).hasMessageContainingAll("first", "second");
    }
}
