package io.tideline.coordinator.cluster.liveness;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.image.TestViews;
import io.tideline.internal.Beat;
import io.tideline.loop.BidiStream;
import io.tideline.loop.FakeLink;
import io.tideline.loop.ManualLoop;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Transcripts of broker 1's {@link FailureDetector}, with the test as broker 2. */
class SuspicionTest {
    private static final long SILENCE_LIMIT_MS = 2_000;
    private static final long BEAT_MS = 250;

    private final ManualLoop loop = new ManualLoop();
    private final FakeLink<Beat> inbound = new FakeLink<>();
    private final FakeLink<Beat> outbound = new FakeLink<>();
    private final List<BidiStream.Listener<Beat>> connections = new ArrayList<>();
    private Set<Long> suspects = Set.of();
    private BidiStream.Listener<Beat> watchListens;

    @BeforeEach
    void connect() {
        FailureDetector.Network network = (peer, on, listener) -> {
            connections.add(listener);
            return outbound;
        };
        var clock = new ClusterClock(InstantSource.system(), () -> 0);
        var watch = new FailureDetector(
                "run 1",
                SILENCE_LIMIT_MS,
                new FailureDetector.Wiring(loop, List.of(inbound.loop()), network, clock, now -> suspects = now));
        watch.onView(TestViews.brokers(2).view());
        watch.start();
        watchListens = watch.accept(inbound);
        loop.runFor(0);
        connections.get(0).onReady();
    }

    @Test
    void aSilentPeerIsSuspectAndIsToldSoUntilItsNextBeat() {
        beat("run 2", false);

        pass(SILENCE_LIMIT_MS - BEAT_MS);
        assertThat(suspects).isEmpty();
        pass(BEAT_MS);
        assertThat(suspects).containsExactly(2L);
        assertThat(outbound.sent.get(outbound.sent.size() - 1).getMissesYou()).isTrue();

        beat("an earlier run", false);
        assertThat(suspects).containsExactly(2L);
        beat("run 2", false);
        assertThat(suspects).isEmpty();
    }

    @Test
    void aPeerThatHasJustStartedGetsThreeTimesAsLong() {
        pass(3 * SILENCE_LIMIT_MS - BEAT_MS);
        assertThat(suspects).isEmpty();

        pass(BEAT_MS);
        assertThat(suspects).containsExactly(2L);
    }

    @Test
    void aPeerThatDoesNotHearThisBrokerIsSuspect() {
        beat("run 2", true);

        assertThat(suspects).containsExactly(2L);
    }

    @Test
    void aBrokenConnectionIsNoEvidenceButARefusedProbeIs() {
        connections.get(0).onClosed("reset");
        assertThat(suspects).isEmpty();

        connections.get(1).onClosed("refused");
        assertThat(suspects).containsExactly(2L);

        pass(BEAT_MS);
        connections.get(2).onReady();
        assertThat(suspects).isEmpty();
    }

    @Test
    void silenceProvesNothingWhileTheLoopThatListensIsStuck() {
        beat("run 2", false);

        loop.runFor(10 * SILENCE_LIMIT_MS);

        assertThat(suspects).isEmpty();
    }

    private void beat(String incarnation, boolean missesYou) {
        watchListens.onMessage(Beat.newBuilder()
                .setIncarnation(incarnation)
                .setMissesYou(missesYou)
                .build());
        loop.runFor(0);
    }

    private void pass(long ms) {
        for (long passed = 0; passed < ms; passed += BEAT_MS) {
            loop.runFor(BEAT_MS);
            inbound.runTasks();
        }
    }
}
