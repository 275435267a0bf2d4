package io.tideline.coordinator.cluster.image;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RevisionTest {
    private final Revision backup = Revision.NONE.next("a").next("a");
    private final Revision latest = backup.next("a").next("b");

    @Test
    void laterRevisionKeepsEarlierOnesAndAnEarlierOneHasLostLaterOnes() {
        assertThat(latest.statusOf(backup)).isEqualTo(Revision.Status.KEPT);
        assertThat(latest.statusOf(latest)).isEqualTo(Revision.Status.KEPT);
        assertThat(backup.statusOf(backup.next("a"))).isEqualTo(Revision.Status.LOST);
        assertThat(Revision.NONE.statusOf(latest)).isEqualTo(Revision.Status.LOST);
    }

    @Test
    void writingPastARevisionDoesNotBringItBack() {
        assertThat(backup.next("c").next("c").next("c").statusOf(latest)).isEqualTo(Revision.Status.LOST);
    }

    @Test
    void recoveryKeepsItsSourceAndSupersedesOtherBranchesButNotWhatFollowsIt() {
        Revision recovered = latest.recovered("r", 1_000);

        assertThat(recovered.statusOf(latest)).isEqualTo(Revision.Status.KEPT);
        assertThat(recovered.statusOf(latest.next("b"))).isEqualTo(Revision.Status.SUPERSEDED);
        assertThat(recovered.statusOf(backup.next("c"))).isEqualTo(Revision.Status.SUPERSEDED);
        assertThat(recovered.statusOf(recovered.next("d"))).isEqualTo(Revision.Status.LOST);
    }

    @Test
    void termsAreBoundedAndABrokerThatWasAwayLongerIsAccepted() {
        Revision revision = latest;
        for (int term = 0; term < 100; term++) {
            revision = revision.next("term " + term);
        }

        assertThat(revision.terms()).hasSize(32);
        assertThat(revision.statusOf(backup)).isEqualTo(Revision.Status.KEPT);
    }
}
