package io.tideline.cli.node;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.PatternLayout;
import ch.qos.logback.classic.spi.LoggingEvent;
import org.junit.jupiter.api.Test;

class NodeLoggingTest {
    @Test
    void aNameThatAClientChoseCannotStartALine() {
        var context = new LoggerContext();
        var layout = new PatternLayout();
        layout.setContext(context);
        layout.setPattern(NodeLogging.PATTERN);
        layout.start();
        Object[] group = {"é\r\nINFO forged\u2028\u001B"};

        String line = layout.doLayout(
                new LoggingEvent("", context.getLogger("a.Groups"), Level.INFO, "Group {} is empty", null, group));

        assertThat(line).endsWith("INFO  Groups: Group é??INFO forged?? is empty" + System.lineSeparator());
    }
}
