package io.tideline.coordinator.cluster.liveness;

import static io.tideline.coordinator.cluster.image.TestViews.ids;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.BrokerState;
import io.tideline.coordinator.cluster.image.TestViews;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FencingQuorumTest {
    @ParameterizedTest(name = "{0}")
    @CsvSource(textBlock = """
            # case,                          brokers, who suspects 1, already fenced, 1 is fenced
            both others of three,            3,       23,             ,               true
            one cut link,                    3,       2,              ,               false
            the only other broker,           2,       2,              ,               false
            half of four,                    4,       23,             ,               false
            most of five,                    5,       234,            ,               true
            a fenced broker has no say,      4,       24,             4,              false
            nor does it count in the total,  5,       23,             45,             true
            nobody is fenced twice,          3,       23,             1,              false
            """)
    void itTakesMostLiveBrokersToFenceOne(String name, int count, String suspectedBy, String fenced, boolean isFenced) {
        TestViews cluster = TestViews.brokers(count).suspect(1, ids(suspectedBy));
        ids(fenced).forEach(id -> cluster.status(id, BrokerState.Status.FENCED));

        assertThat(FencingQuorum.nextToFence(cluster.view()).map(BrokerRegistration::id))
                .isEqualTo(isFenced ? Optional.of(1) : Optional.empty());
    }

    @Test
    void suspicionsOfAnEarlierRegistrationDoNotCount() {
        TestViews cluster = TestViews.brokers(3).suspect(1, ids("23"));

        cluster.register(cluster.registration(1).withEpoch(50)).status(1, BrokerState.Status.ACTIVE);

        assertThat(FencingQuorum.nextToFence(cluster.view())).isEmpty();
    }
}
