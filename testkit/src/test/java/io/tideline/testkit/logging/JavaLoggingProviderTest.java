package io.tideline.testkit.logging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;

class JavaLoggingProviderTest {
    @Test
    void whatReachesTheThresholdGoesToTheJdksLog() {
        Logger target = Logger.getLogger("io.tideline.Sample");
        List<LogRecord> logged = new ArrayList<>();
        target.setFilter(record -> !logged.add(record));
        var cause = new IllegalStateException();

        var log = new JavaLoggingProvider("warn").getLoggerFactory().getLogger(target.getName());
        log.info("Started.");
        log.warn("Broker {} is gone.", 2, cause);

        assertThat(logged).singleElement().satisfies(record -> {
            assertThat(record.getLevel()).isEqualTo(Level.WARNING);
            assertThat(record.getMessage()).endsWith("] Broker 2 is gone.");
            assertThat(record.getThrown()).isSameAs(cause);
        });
    }

    @Test
    void aLibraryLogsOnlyErrorsAndUnderTidelinesName() {
        var log = new JavaLoggingProvider("debug").getLoggerFactory().getLogger("io.netty.Sample");
        assertThat(log.getName()).isEqualTo("io.tideline.library.io.netty.Sample");
        assertThat(log.isWarnEnabled()).isFalse();
        assertThat(log.isErrorEnabled()).isTrue();
    }

    @Test
    void anUnknownLevelIsRefused() {
        assertThatThrownBy(() -> new JavaLoggingProvider("loud")).hasMessageContaining("tideline.log.level is 'loud'");
    }
}
