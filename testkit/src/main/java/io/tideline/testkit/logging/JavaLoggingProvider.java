package io.tideline.testkit.logging;

import java.util.Locale;
import org.slf4j.ILoggerFactory;
import org.slf4j.IMarkerFactory;
import org.slf4j.event.Level;
import org.slf4j.helpers.BasicMarkerFactory;
import org.slf4j.helpers.NOPMDCAdapter;
import org.slf4j.spi.MDCAdapter;
import org.slf4j.spi.SLF4JServiceProvider;

/**
 * The SLF4J backend of the published test kit. It hands messages to {@code java.util.logging}, which needs no library
 * and which an application can route to its own log.
 */
public final class JavaLoggingProvider implements SLF4JServiceProvider {
    private static final String LEVEL_PROPERTY = "tideline.log.level";

    private final IMarkerFactory markers = new BasicMarkerFactory();
    private final MDCAdapter context = new NOPMDCAdapter();
    private final Level threshold;

    public JavaLoggingProvider() {
        this(System.getProperty(LEVEL_PROPERTY, "error"));
    }

    JavaLoggingProvider(String level) {
        try {
            threshold = Level.valueOf(level.toUpperCase(Locale.ROOT));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "%s is '%s'. Give error, warn, info, debug or trace.".formatted(LEVEL_PROPERTY, level), e);
        }
    }

    /** A library's logger gets a prefix, so that it is not taken for the application's own copy of that library. */
    @Override
    public ILoggerFactory getLoggerFactory() {
        return name -> name.startsWith("io.tideline.")
                ? new JavaLoggingAdapter(name, threshold)
                : new JavaLoggingAdapter("io.tideline.library." + name, Level.ERROR);
    }

    @Override
    public IMarkerFactory getMarkerFactory() {
        return markers;
    }

    @Override
    public MDCAdapter getMDCAdapter() {
        return context;
    }

    @Override
    public String getRequestedApiVersion() {
        return "2.0";
    }

    @Override
    public void initialize() {}
}
