package io.tideline.testing;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.AppenderBase;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.LoggerFactory;

/** What is logged in this JVM while this is open, with Tideline's own loggers at their most talkative. */
public final class CapturedLog extends AppenderBase<ILoggingEvent> implements AutoCloseable {
    private final Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    private final Logger ours = (Logger) LoggerFactory.getLogger("io.tideline");
    private final Level usualLevel = ours.getLevel();
    private final List<String> entries = new ArrayList<>();

    public static CapturedLog open() {
        CapturedLog log = new CapturedLog();
        log.start();
        log.root.addAppender(log);
        log.ours.setLevel(Level.DEBUG);
        return log;
    }

    /** Each begins with its level, and ends with its stack trace if it has one. */
    public synchronized List<String> entries() {
        return List.copyOf(entries);
    }

    public void awaitEntry(String text) {
        Eventually.check(() -> assertThat(entries()).anyMatch(entry -> entry.contains(text), text));
    }

    @Override
    protected synchronized void append(ILoggingEvent event) {
        entries.add(event.getLevel() + " " + event.getFormattedMessage()
                + (event.getThrowableProxy() == null
                        ? ""
                        : "\n" + ThrowableProxyUtil.asString(event.getThrowableProxy())));
    }

    @Override
    public void close() {
        ours.setLevel(usualLevel);
        root.detachAppender(this);
    }
}
