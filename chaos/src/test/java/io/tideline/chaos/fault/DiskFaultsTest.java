package io.tideline.chaos.fault;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.disk.LocalDisk;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.OffsetCheckpoint;
import io.tideline.model.PartitionName;
import io.tideline.record.BatchView;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskFaultsTest {
    @TempDir
    Path directory;

    @Test
    void aLostTailNeverReachesBelowTheRecoveryPoint() throws IOException {
        Path segment = Files.createDirectory(directory.resolve("t-0")).resolve(FileKind.LOG.fileName(0));
        int batchBytes = TestBatches.of("x").remaining();
        ByteBuffer log = ByteBuffer.allocate(10 * batchBytes);
        for (int offset = 0; offset < 10; offset++) {
            ByteBuffer batch = TestBatches.of("x");
            BatchView.of(batch).stamp(offset, 0);
            log.put(batch);
        }
        Files.write(segment, log.array());
        OffsetCheckpoint.RECOVERY_POINT.write(new LocalDisk(), directory, Map.of(new PartitionName("t", 0), 6L));

        var random = new Random(1);
        long lost = 0;
        for (int powerLoss = 0; powerLoss < 50; powerLoss++) {
            lost += DiskFaults.loseUnsyncedTails(directory, random);
        }

        assertThat(segment).hasSize(6L * batchBytes);
        assertThat(lost).isEqualTo(4L * batchBytes);
    }
}
