package io.tideline.server.mirror.sync;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TroublesTest {
    @Test
    void nameOfAGroupCannotForgeALineOfTheLogOrFillIt() {
        var troubles = new Troubles();
        troubles.add("orders", "Group 'a\nERROR " + "x".repeat(30_000) + "' waits.");

        assertThat(troubles.about(topic -> true))
                .singleElement()
                .asString()
                .startsWith("Group 'a?ERROR x")
                .hasSize(1_000);
    }
}
