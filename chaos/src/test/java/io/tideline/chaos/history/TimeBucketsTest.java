package io.tideline.chaos.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class TimeBucketsTest {
    @Test
    void aDayFitsInAFewHundredBucketsAndEachEventKeepsItsPlace() {
        var buckets = new TimeBuckets();
        long dayMs = Duration.ofDays(1).toMillis();
        for (long ms = 0; ms < dayMs; ms += 1000) {
            buckets.add(ms, 1);
        }

        assertThat(buckets.total()).isEqualTo(dayMs / 1000);
        assertThat(buckets.filled())
                .hasSizeBetween(256, 512)
                .allMatch(bucket -> bucket.count() * 1000 == Math.min(dayMs, bucket.endMs()) - bucket.startMs());
    }
}
