package io.tideline.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Random;
import org.junit.jupiter.api.Test;

class TopicIdTest {
    @Test
    void aRandomIdReadsBackAndNeverLooksLikeAFlag() {
        Random random = new Random(1);
        for (int i = 0; i < 1_000; i++) {
            TopicId id = TopicId.random(random);
            assertThat(id.toString()).hasSize(22).doesNotStartWith("-");
            assertThat(TopicId.parse(id.toString())).isEqualTo(id);
        }
    }

    @Test
    void refusesOtherText() {
        assertThatIllegalArgumentException().isThrownBy(() -> TopicId.parse("AAAA"));
        assertThatIllegalArgumentException().isThrownBy(() -> TopicId.parse("not an id"));
    }
}
