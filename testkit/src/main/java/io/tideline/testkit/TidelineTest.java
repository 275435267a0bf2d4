package io.tideline.testkit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.ResourceLock;

/**
 * Gives a JUnit Jupiter test class, and the classes nested in it, a {@link TidelineCluster} of its own. Constructors,
 * tests and lifecycle methods get it as a parameter. After each test the cluster is healed, and its records stay.
 *
 * <pre>
 * &#64;TidelineTest(topics = "orders")
 * class OrdersTest {
 *     &#64;Test
 *     void survivesFailover(TidelineCluster cluster) { ... }
 * }
 * </pre>
 *
 * <p>While the class runs, the system property {@code spring.kafka.bootstrap-servers} names the cluster, so two such
 * classes never run in parallel. A Spring context is not shared with other classes, and closes before the cluster does.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@ExtendWith(TidelineExtension.class)
@ResourceLock(TidelineExtension.SPRING_PROPERTY)
public @interface TidelineTest {
    int brokers() default 3;

    /** The topics that exist from the start. */
    String[] topics() default {};

    /** The number of partitions of each of {@link #topics}. */
    int partitions() default 1;

    /** Settings for every broker, each as {@code name=value}. */
    String[] settings() default {};
}
