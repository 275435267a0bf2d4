package io.tideline.coordinator.cluster.image;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RevisionTest {
    private final Revision backup = Revision.NONE.next("a").next("a");
    private final Revision latest = backup.next("a").next("b");

    @Test
    void laterRevisionKeepsEarlierOnesAndAnEarlierOneHasLostLaterOnes() {
        assertThat(latest.fateOf(backup)).isEqualTo(Revision.Status.KEPT);
        assertThat(latest.fateOf(latest)).isEqualTo(Revision.Status.KEPT);
        assertThat(backup.fateOf(backup.next("a"))).isEqualTo(Revision.Status.LOST);
        assertThat(Revision.NONE.fateOf(latest)).isEqualTo(Revision.Status.LOST);
    }

    @Test
    void writingPastARevisionDoesNotBringItBack() {
        assertThat(backup.next("c").next("c").next("c").fateOf(latest)).isEqualTo(Revision.Status.LOST);
    }

    @Test
    void recoveryKeepsItsSourceAndSupersedesOtherBranchesButNotWhatFollowsIt() {
        Revision recovered = latest.recovered("r", 1_000);

        assertThat(recovered.fateOf(latest)).isEqualTo(Revision.Status.KEPT);
        assertThat(recovered.fateOf(latest.next("b"))).isEqualTo(Revision.Status.SUPERSEDED);
        assertThat(recovered.fateOf(backup.next("c"))).isEqualTo(Revision.Status.SUPERSEDED);
        assertThat(recovered.fateOf(recovered.next("d"))).isEqualTo(Revision.Status.LOST);
    }

    @Test
    void termsAreBoundedAndABrokerThatWasAwayLongerIsAccepted() {
        Revision revision = latest;
        for (int term = 0; term < 100; term++) {
            revision = revision.next("term " + term);
        }

        assertThat(revision.terms()).hasSize(32);
        assertThat(revision.fateOf(backup)).isEqualTo(Revision.Status.KEPT);
    }
}
