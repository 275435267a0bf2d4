package io.tideline.testkit;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.TestInstanceFactoryContext;
import org.junit.jupiter.api.extension.TestInstancePreConstructCallback;
import org.junit.platform.commons.support.AnnotationSupport;

/** The JUnit extension behind {@link TidelineTest}. It uses only what JUnit 5.9 and JUnit 6 have in common. */
final class TidelineExtension
        implements BeforeAllCallback, TestInstancePreConstructCallback, AfterEachCallback, ParameterResolver {
    static final String SPRING_PROPERTY = "spring.kafka.bootstrap-servers";

    private static final ExtensionContext.Namespace NAMESPACE =
            ExtensionContext.Namespace.create(TidelineExtension.class);

    /**
     * A class's cluster. JUnit closes it after every extension's last callback, and so after Spring's, in whichever
     * order the class names the two.
     */
    @SuppressWarnings("deprecation") // Before 5.13, JUnit closes only a CloseableResource.
    private record Running(
            TidelineCluster cluster, @Nullable String propertyBefore)
            implements AutoCloseable, ExtensionContext.Store.CloseableResource {
        @Override
        public void close() {
            if (propertyBefore == null) {
                System.clearProperty(SPRING_PROPERTY);
            } else {
                System.setProperty(SPRING_PROPERTY, propertyBefore);
            }
            cluster.close();
        }
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        clusterOf(context);
    }

    /** With one instance for the whole class, Spring starts its context for that instance before {@link #beforeAll}. */
    @Override
    public void preConstructTestInstance(TestInstanceFactoryContext factory, ExtensionContext context) {
        clusterOf(context);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        TidelineCluster cluster = clusterOf(context);
        // A test may end with its thread interrupted, and the next one still needs a healthy cluster.
        boolean interrupted = Thread.interrupted();
        try {
            cluster.heal();
            cluster.awaitHealthy();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == TidelineCluster.class;
    }

    @Override
    public TidelineCluster resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return clusterOf(context);
    }

    /** Returns the cluster of the innermost class that has the annotation, and starts it on first use. */
    private static TidelineCluster clusterOf(ExtensionContext context) {
        Optional<TidelineTest> choices = AnnotationSupport.findAnnotation(context.getElement(), TidelineTest.class);
        if (choices.isEmpty()) {
            return clusterOf(context.getParent().orElseThrow());
        }
        ExtensionContext.Store store = context.getStore(NAMESPACE);
        Running running = store.get(context.getUniqueId(), Running.class);
        if (running == null) {
            TidelineCluster cluster = start(choices.get());
            running = new Running(cluster, System.setProperty(SPRING_PROPERTY, cluster.bootstrapServers()));
            store.put(context.getUniqueId(), running);
        }
        return running.cluster();
    }

    private static TidelineCluster start(TidelineTest choices) {
        TidelineCluster.Builder builder = TidelineCluster.builder().brokers(choices.brokers());
        for (String setting : choices.settings()) {
            String[] parts = setting.split("=", 2);
            if (parts.length < 2) {
                throw new ExtensionConfigurationException(
                        "@TidelineTest takes each setting as name=value, but got '%s'.".formatted(setting));
            }
            builder.setting(parts[0], parts[1]);
        }
        for (String topic : choices.topics()) {
            builder.topic(topic, choices.partitions());
        }
        return builder.start();
    }
}
