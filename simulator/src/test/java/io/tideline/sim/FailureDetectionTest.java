package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.coordinator.cluster.liveness.ClusterClock;
import io.tideline.coordinator.cluster.liveness.FailureDetector;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FailureDetectionTest {
    @Test
    void faultsKeepNeitherLaterTicksNorOtherPeersFromTheirTurn() {
        SimCluster cluster = SimCluster.withBrokers(3);
        List<Integer> dialled = new ArrayList<>();
        FailureDetector.Network network = (peer, loop, listener) -> {
            dialled.add(peer.id());
            throw new IllegalArgumentException("a bad address");
        };
        var watch = new FailureDetector(
                "observer",
                800,
                new FailureDetector.Wiring(
                        cluster.scheduler().newLane(),
                        List.of(),
                        network,
                        new ClusterClock(InstantSource.system(), () -> 0),
                        suspects -> {
                            throw new IllegalStateException("a bug");
                        }));
        watch.onView(cluster.stored());
        watch.start();
        assertThatThrownBy(() -> cluster.runFor(5_000)).hasMessage("a bug");
        dialled.clear();

        cluster.runFor(250);

        assertThat(dialled).containsExactlyInAnyOrder(1, 2, 3, 1, 2, 3);
    }
}
