package io.tideline.coordinator.cluster;

import static io.tideline.coordinator.cluster.image.TestViews.ids;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.BrokerState;
import io.tideline.coordinator.cluster.image.TestViews;
import io.tideline.coordinator.cluster.liveness.RejoinBackoff;
import io.tideline.loop.ManualLoop;
import io.tideline.model.Address;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** What broker 2 of three writes to ZooKeeper about itself. Broker 1 is the controller. */
class BrokerLifecycleTest {
    private static final long SESSION = 2;
    private static final List<String> REGISTER_AGAIN =
            List.of("Delete /registrations/2", "Update /broker-epoch", "Create /registrations/2");

    private final ManualLoop loop = new ManualLoop();
    private final TestViews cluster = TestViews.brokers(3);
    private final BrokerLifecycle lifecycle =
            new BrokerLifecycle(cluster.registration(2), new RejoinBackoff(loop, () -> {}));

    @Test
    void aBrokerRegistersUnderANewEpochWhenItHasNoRegistrationOrANewSession() {
        assertThat(writes(SESSION)).isEmpty();
        assertThat(writes(SESSION + 1)).isEqualTo(REGISTER_AGAIN);

        cluster.deregister(2);
        assertThat(writes(SESSION)).containsExactly("Update /broker-epoch", "Create /registrations/2");
    }

    @Test
    void aRestartedBrokerWaitsUntilItsEarlierRunIsFenced() {
        cluster.register(TestViews.run(2, 2, "an earlier run")).status(2, BrokerState.Status.ACTIVE);
        assertThat(writes(SESSION)).isEmpty();

        cluster.status(2, BrokerState.Status.FENCED);
        assertThat(writes(SESSION)).isEqualTo(REGISTER_AGAIN);
    }

    @Test
    void anotherBrokerWithTheSameIdIsAnError() {
        cluster.register(new BrokerRegistration(
                2,
                2,
                "a stranger",
                2,
                "another disk",
                OptionalLong.empty(),
                Map.of(BrokerRegistration.GRPC_LISTENER, new Address("elsewhere", 9192)),
                Optional.empty(),
                false,
                Set.of()));

        assertThatThrownBy(() -> writes(SESSION)).hasMessageContaining("broker.id 2 is in use");
    }

    @Test
    void aFencedBrokerReturnsAfterABackoffThatDoubles() {
        for (long backoffMs : List.of(1_000L, 2_000L, 4_000L)) {
            cluster.register(cluster.registration(2).withEpoch(backoffMs)).status(2, BrokerState.Status.FENCED);
            assertThat(writes(SESSION)).isEmpty();
            loop.runFor(backoffMs - 1);
            assertThat(writes(SESSION)).isEmpty();

            loop.runFor(1);
            assertThat(writes(SESSION)).isEqualTo(REGISTER_AGAIN);
        }
    }

    @Test
    void aFencedBrokerStaysOutWhileMostSuspectIt() {
        cluster.suspect(2, ids("13")).status(2, BrokerState.Status.FENCED);
        assertThat(writes(SESSION)).isEmpty();

        loop.runFor(60_000);

        assertThat(writes(SESSION)).isEmpty();
    }

    @Test
    void aSuspectControllerIsReplacedAndFencedInOneWriteOnceMostAgree() {
        lifecycle.setSuspects(Set.of(1L));
        assertThat(writes(SESSION)).containsExactly("Update /registrations/2");

        cluster.suspect(1, ids("2"));
        assertThat(writes(SESSION)).isEmpty();

        cluster.suspect(1, ids("3"));
        assertThat(writes(SESSION)).containsExactly("Update /controller", "Update /members/1");
    }

    @Test
    void aControllerThatIsGoneIsReplaced() {
        cluster.deregister(1);

        assertThat(writes(SESSION)).containsExactly("Update /controller");
    }

    private List<String> writes(long session) {
        return lifecycle.next(cluster.view(), session).stream()
                .map(write -> write.getClass().getSimpleName() + " " + write.path())
                .toList();
    }
}
