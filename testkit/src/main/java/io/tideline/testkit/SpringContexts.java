package io.tideline.testkit;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.test.annotation.DirtiesContext.HierarchyMode;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.TestContext;
import org.springframework.test.context.TestExecutionListener;

/**
 * The ties between a Spring context and the cluster of its {@link TidelineTest}. Spring keeps contexts for later test
 * classes, which would then talk to a cluster that is gone, or to none. Only Spring loads this class, by {@code
 * spring.factories}.
 */
final class SpringContexts implements ContextCustomizerFactory, TestExecutionListener {
    /** This changes nothing in a context, but is part of its key in Spring's cache. */
    private record ClusterOf(Class<?> testClass) implements ContextCustomizer {
        @Override
        public void customizeContext(ConfigurableApplicationContext context, MergedContextConfiguration merged) {}
    }

    @Override
    public @Nullable ContextCustomizer createContextCustomizer(
            Class<?> testClass, List<ContextConfigurationAttributes> attributes) {
        for (Class<?> type = testClass; type != null; type = type.getEnclosingClass()) {
            if (hasOwnCluster(type)) {
                return new ClusterOf(type);
            }
        }
        return null;
    }

    /** Closes the context, so that its consumers leave their groups while there is a cluster to answer. */
    @Override
    public void afterTestClass(TestContext test) {
        if (hasOwnCluster(test.getTestClass())) {
            test.markApplicationContextDirty(HierarchyMode.EXHAUSTIVE);
        }
    }

    private static boolean hasOwnCluster(Class<?> type) {
        return AnnotatedElementUtils.hasAnnotation(type, TidelineTest.class);
    }
}
