package io.tideline.server.mirror.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.server.mirror.source.SourceCommits.Commit;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class OffsetTrackerTest {
    private static final int OUR_EPOCH = 10;

    private final OffsetTracker tracker = new OffsetTracker();

    @Test
    void offsetWaitsUntilTheCopyHasReachedIt() {
        assertThat(tracker.choose(at(100), 99, OUR_EPOCH)).isEmpty();
        assertThat(tracker.choose(at(100), 100, OUR_EPOCH)).contains(at(100));
    }

    @Test
    void offsetWaitsUntilOurLeaderEpochIsAboveItsOwn() {
        var commit = new Commit(5, OUR_EPOCH, "");
        assertThat(tracker.choose(commit, 100, OUR_EPOCH)).isEmpty();
        assertThat(tracker.choose(commit, 100, OUR_EPOCH + 1)).contains(commit);
    }

    @Test
    void copyThatAlwaysLagsStillGetsOffsets() {
        List<Long> chosen = new ArrayList<>();
        for (long offset = 100; offset <= 800; offset += 100) {
            tracker.choose(at(offset), offset - 150, OUR_EPOCH).ifPresent(commit -> chosen.add(commit.offset()));
        }
        assertThat(chosen).containsExactly(100L, 300L, 500L);
    }

    @Test
    void offsetThatTheSourceHasResetIsNotCopiedLater() {
        tracker.choose(at(500), 0, OUR_EPOCH);
        tracker.choose(at(200), 0, OUR_EPOCH);
        assertThat(tracker.choose(at(900), 600, OUR_EPOCH)).contains(at(200));
    }

    private static Commit at(long offset) {
        return new Commit(offset, 3, "");
    }
}
