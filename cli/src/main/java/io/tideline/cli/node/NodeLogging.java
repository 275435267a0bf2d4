package io.tideline.cli.node;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.encoder.PatternLayoutEncoder;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.spi.ContextAwareBase;
import java.util.List;
import java.util.logging.LogManager;
import org.slf4j.bridge.SLF4JBridgeHandler;

/**
 * The Logback setup, in code because XML is slower. It logs to standard error, unless {@code
 * -Dlogback.configurationFile} is set.
 */
public final class NodeLogging extends ContextAwareBase implements Configurator {
    /** Messages quote what clients chose, such as group ids. A line break in one must not pass for a line of the log. */
    static final String PATTERN =
            "%d{yyyy-MM-dd HH:mm:ss.SSS} %-5level %logger{0}: " + "%replace(%msg){'[\\p{Cc}\\p{Zl}\\p{Zp}]', '?'}%n";

    /** gRPC logs through {@code java.util.logging}. */
    static void adoptJavaLogging() {
        LogManager.getLogManager().reset();
        SLF4JBridgeHandler.install();
    }

    @Override
    public ExecutionStatus configure(LoggerContext context) {
        if (System.getProperty("logback.configurationFile") != null) {
            return ExecutionStatus.INVOKE_NEXT_IF_ANY;
        }
        var encoder = new PatternLayoutEncoder();
        encoder.setContext(context);
        encoder.setPattern(PATTERN);
        encoder.start();
        var appender = new ConsoleAppender<ILoggingEvent>();
        appender.setContext(context);
        appender.setTarget("System.err");
        appender.setEncoder(encoder);
        appender.start();

        Logger root = context.getLogger(Logger.ROOT_LOGGER_NAME);
        root.addAppender(appender);
        root.setLevel(Level.WARN);
        context.getLogger("io.tideline").setLevel(Level.toLevel(System.getProperty("tideline.log.level"), Level.INFO));
        // This logger warns at every start that a setting has its default.
        context.getLogger("org.apache.zookeeper.server.ServerCnxnFactory").setLevel(Level.ERROR);
        // These loggers print a stack trace for each failed connection. The broker reports an outage once.
        for (String noisy : List.of(
                "org.apache.zookeeper.ClientCnxn",
                "org.apache.zookeeper.ClientCnxnSocketNetty",
                "org.apache.curator",
                "io.grpc.netty.NettyServerHandler")) {
            context.getLogger(noisy).setLevel(Level.ERROR);
        }
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }
}
