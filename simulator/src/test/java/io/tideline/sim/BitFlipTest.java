package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.testing.TestBatches;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;

class BitFlipTest {
    @Test
    void slidesAreTheMovesThatKeepTheBatchesInOrder() {
        int size = TestBatches.of("a").remaining();
        ByteBuffer segment = ByteBuffer.allocate(4 * size);
        for (long offset : List.of(16, 17, 21, 24)) {
            segment.put(TestBatches.of("a")).putLong(segment.position() - size, offset);
        }
        segment.flip();

        // 17 becomes 19, and 21 becomes 20 or 23.
        assertThat(BitFlip.slidesWithinGaps(segment, 16))
                .containsExactly(new BitFlip(size + 7, 2), new BitFlip(2 * size + 7, 1), new BitFlip(2 * size + 7, 2));
    }
}
