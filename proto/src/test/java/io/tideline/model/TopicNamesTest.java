package io.tideline.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TopicNamesTest {
    @Test
    void allowsWhatKafkaAllows() {
        assertThat(new String[] {"a", "Orders.v2_eu-1", "...", "x".repeat(249)}).allMatch(TopicNames::isValid);
        assertThat(TopicNames.isValid("x".repeat(250))).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ".", "..", "../x", "a/b", "a b", "a\n", "é"})
    void refusesANameThatIsUnsafeInAPath(String name) {
        assertThatThrownBy(() -> TopicNames.check(name))
                .isInstanceOf(ApiException.class)
                .hasMessageContaining("not a valid topic name");
    }
}
