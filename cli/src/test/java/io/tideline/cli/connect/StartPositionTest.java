package io.tideline.cli.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StartPositionTest {
    private static final Clock CLOCK = Clock.fixed(Instant.parse("2026-03-01T12:00:00Z"), ZoneOffset.ofHours(2));

    @Test
    void readsEdgesAndOffsets() {
        assertThat(StartPosition.parse("start", CLOCK)).isEqualTo(new StartPosition.Start());
        assertThat(StartPosition.parse("end", CLOCK)).isEqualTo(new StartPosition.BeforeEnd(0));
        assertThat(StartPosition.parse("42", CLOCK)).isEqualTo(new StartPosition.Offset(42));
        assertThat(StartPosition.parse("-5", CLOCK)).isEqualTo(new StartPosition.BeforeEnd(5));
    }

    @ParameterizedTest
    @CsvSource({
        "@1772357400000,               2026-03-01T09:30:00Z",
        "@2026-03-01T09:30:00.250Z,    2026-03-01T09:30:00.250Z",
        "@2026-03-01T09:30:00+01:00,   2026-03-01T08:30:00Z",
        "@2026-03-01T09:30:00-0500,    2026-03-01T14:30:00Z",
        "@2026-03-01 09:30,            2026-03-01T07:30:00Z",
        "@2026-03-01,                  2026-02-28T22:00:00Z",
        "@-1h,                         2026-03-01T11:00:00Z",
        "@-1d30m500ms,                 2026-02-28T11:29:59.500Z",
        "@1960-01-01,                  1970-01-01T00:00:00Z"
    })
    void readsTimes(String text, Instant expected) {
        assertThat(StartPosition.parse(text, CLOCK)).isEqualTo(new StartPosition.Time(expected.toEpochMilli()));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", "first", "1.5", "99999999999999999999", "@", "@01/02/2026", "@2026-02-30", "@-1", "@-1y"})
    void refusesWhatItWouldHaveToGuess(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> StartPosition.parse(text, CLOCK))
                .withMessageContaining("is not");
    }
}
