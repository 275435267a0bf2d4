package io.tideline.server.netty;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.log.disk.LocalDisk;
import io.tideline.testing.BlockedLoopCheck;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EventLoopsTest {
    @Test
    void blockingCallOnALoopFailsTheTestThoughNobodyLooksAtItsResult(@TempDir Path directory) throws Exception {
        var disk = new LocalDisk();
        var loops = new EventLoops(1);
        try {
            assertThat(disk.list(directory)).isEmpty();
            BlockedLoopCheck.verify();

            loops.group().submit(() -> disk.list(directory)).await();

            assertThatThrownBy(BlockedLoopCheck::verify)
                    .hasRootCauseMessage("An event loop was about to list a directory");
        } finally {
            loops.group().shutdownGracefully(0, 1, TimeUnit.SECONDS);
        }
    }
}
