package io.tideline.cli.records;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.client.ProducerRecord;
import io.tideline.client.TidelineException;
import io.tideline.client.TidelineException.Code;
import org.junit.jupiter.api.Test;

class ProduceTrackerTest {
    private final ProduceTracker tracker = new ProduceTracker();

    @Test
    void aBadLineSaysThatAllBeforeItIsStored() {
        complete(1, null);
        tracker.stopAt(3, "is bad.");
        complete(2, null);

        assertThat(tracker.problem()).hasValue("Line 3 is bad.\nStored 2 records: all that came before line 3.");
    }

    @Test
    void theEarliestFailureIsReportedWithWhatOvertookIt() {
        complete(4, new TidelineException(Code.TIMED_OUT, "Too slow.", true));
        complete(1, null);
        complete(3, null);
        complete(2, new TidelineException(Code.RECORD_TOO_LARGE, "Too large.", false));

        assertThat(tracker.problem()).hasValue("""
                Line 2 was not stored: Too large.
                Stored 2 records: all that came before line 2, and some as far as line 3. \
                Another 1 may or may not be stored.""");
    }

    private void complete(long line, Throwable failure) {
        tracker.outcomeOf(line, ProducerRecord.of("t", new byte[1])).accept(null, failure);
    }
}
