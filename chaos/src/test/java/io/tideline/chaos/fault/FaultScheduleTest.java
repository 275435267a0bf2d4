package io.tideline.chaos.fault;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FaultScheduleTest {
    private static final Set<FaultKind> ALL = EnumSet.allOf(FaultKind.class);

    @Test
    void theSeedAloneDecides() {
        assertThat(rounds(1, ALL)).isEqualTo(rounds(1, new HashSet<>(ALL))).isNotEqualTo(rounds(2, ALL));
    }

    @Test
    void everyChosenKindComesOnceBeforeAnyComesAgain() {
        for (Set<FaultKind> kinds : List.of(ALL, Set.of(FaultKind.KILL, FaultKind.WIPE))) {
            assertThat(rounds(1, kinds).stream()
                            .flatMap(round -> round.faults().stream())
                            .limit(kinds.size())
                            .map(Fault::kind))
                    .containsExactlyInAnyOrderElementsOf(kinds);
        }
    }

    @Test
    void faultsOverlapButNeverTwoThatLoseData() {
        assertThat(rounds(1, ALL)).anyMatch(round -> round.faults().size() == 2);
        assertThat(rounds(1, Set.of(FaultKind.WIPE, FaultKind.LOSE_TAIL)))
                .allMatch(round -> round.faults().size() == 1);
    }

    private static List<FaultSchedule.Round> rounds(long seed, Set<FaultKind> kinds) {
        return Stream.generate(new FaultSchedule(seed, kinds, false)::next)
                .limit(100)
                .toList();
    }
}
