package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.testing.TestBatches;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class BitFlipTest {
    @Test
    void onlyAMoveThatKeepsTheBatchesInOrderIsSpared() {
        int size = TestBatches.of("a").remaining();
        ByteBuffer segment = ByteBuffer.allocate(4 * size);
        for (long offset : List.of(16, 17, 21, 24)) {
            segment.put(TestBatches.of("a")).putLong(segment.position() - size, offset);
        }
        segment.flip();

        List<BitFlip> spared = new ArrayList<>();
        for (int bit = 0; bit < segment.limit() * Byte.SIZE; bit++) {
            var flip = new BitFlip(bit / Byte.SIZE, 1 << (bit % Byte.SIZE));
            if (flip.slidesABatchWithinAGap(segment, 16)) {
                spared.add(flip);
            }
        }

        // 17 becomes 19, and 21 becomes 20 or 23.
        assertThat(spared)
                .containsExactly(new BitFlip(size + 7, 2), new BitFlip(2 * size + 7, 1), new BitFlip(2 * size + 7, 2));
    }
}
