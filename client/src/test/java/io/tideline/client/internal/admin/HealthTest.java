package io.tideline.client.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.internal.BrokerSurvey;
import io.tideline.internal.PartitionSample;
import io.tideline.internal.Service;
import io.tideline.internal.SurveyResponse;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HealthTest {
    private static final PartitionSample ONE =
            PartitionSample.newBuilder().setCount(1).addNames("orders-0").build();

    @Test
    void theControllersViewCountsOverAStaleOne() {
        Health health =
                Health.of(Map.of(1, from(1).build(), 2, from(2).setOffline(ONE).build()));

        assertThat(health.problems()).isEmpty();
        assertThat(health.whyNotToStop(health.broker(2).orElseThrow())).isEmpty();
    }

    @Test
    void noBrokerIsSafeToStopWithoutZooKeeper() {
        Health health = Health.of(
                Map.of(1, from(1).setZookeeperTrouble("No server answers.").build()));

        assertThat(health.problems()).containsExactly("Broker 1 is out of touch with ZooKeeper. No server answers.");
        assertThat(health.whyNotToStop(health.broker(2).orElseThrow())).isPresent();
    }

    @Test
    void aBrokerThatIsListedButDoesNotAnswerIsAProblem() {
        var error = new ApiException(ErrorCode.UNAVAILABLE, "Cannot reach it.").toProto();

        Health health = Health.of(Map.of(
                1,
                from(1).build(),
                2,
                SurveyResponse.newBuilder().setError(error).build()));

        assertThat(health.problems()).containsExactly("Broker 2 does not answer. Cannot reach it.");
    }

    @Test
    void aDecommissionedBrokerIsForgottenOnceItIsEmpty() {
        var retired = BrokerSurvey.newBuilder().setId(3).setService(Service.RETIRED);

        assertThat(Health.of(Map.of(1, from(1).addBrokers(retired).build())).isHealthy())
                .isTrue();
        assertThat(Health.of(Map.of(
                                1, from(1).addBrokers(retired.setReplicas(1)).build()))
                        .problems())
                .singleElement()
                .asString()
                .startsWith("Broker 3 is down.");
    }

    private static SurveyResponse.Builder from(int broker) {
        var health = SurveyResponse.newBuilder().setAnsweredBy(broker).setControllerId(1);
        for (int id = 1; id <= 2; id++) {
            health.addBrokers(BrokerSurvey.newBuilder().setId(id).setStatus(BrokerSurvey.Status.UP));
        }
        return health;
    }
}
