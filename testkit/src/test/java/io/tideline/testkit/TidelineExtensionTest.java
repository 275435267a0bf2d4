package io.tideline.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.core.env.Environment;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

/** Runs sample test classes through JUnit, as a user's build would. Our own build leaves static nested classes out. */
@Tag("full")
class TidelineExtensionTest {
    private static final String PROPERTY = TidelineExtension.SPRING_PROPERTY;
    private static final List<String> EVENTS = new ArrayList<>();

    @BeforeEach
    void forgetEvents() {
        EVENTS.clear();
    }

    @Test
    void aClassKeepsOneClusterThatIsHealedBetweenTests() {
        System.setProperty(PROPERTY, "before:1");
        try {
            assertPasses(3, Breaking.class);

            assertThat(EVENTS).hasSize(3).containsOnly(EVENTS.get(0));
            assertThat(System.getProperty(PROPERTY)).isEqualTo("before:1");
        } finally {
            System.clearProperty(PROPERTY);
        }
    }

    @Test
    void classesWithOneSpringConfigurationEachGetTheirOwnCluster() {
        assertPasses(1, WithoutCluster.class);
        assertPasses(3, SpringFirst.class, TidelineFirst.class, OneInstance.class);

        assertThat(EVENTS).hasSize(3).containsOnly("closed before its cluster");
        assertThat(System.getProperty(PROPERTY)).isNull();
    }

    @Test
    void aMalformedSettingFailsTheClass() {
        assertThat(run(Malformed.class).getFailures())
                .singleElement()
                .satisfies(failure -> assertThat(failure.getException()).hasMessageContaining("name=value"));
    }

    private static void assertPasses(int tests, Class<?>... classes) {
        TestExecutionSummary summary = run(classes);
        assertThat(summary.getFailures())
                .extracting(TestExecutionSummary.Failure::getException)
                .isEmpty();
        assertThat(summary.getTestsSucceededCount()).isEqualTo(tests);
    }

    private static TestExecutionSummary run(Class<?>... classes) {
        var listener = new SummaryGeneratingListener();
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(Stream.of(classes)
                                        .map(type -> selectClass(type))
                                        .toList())
                                .build(),
                        listener);
        return listener.getSummary();
    }

    @TidelineTest(topics = "orders", partitions = 2, settings = "num.partitions=4")
    static class Breaking {
        @RepeatedTest(2)
        void breaksIt(TidelineCluster cluster) {
            EVENTS.add(cluster.bootstrapServers());
            assertThat(System.getProperty(PROPERTY)).isEqualTo(cluster.bootstrapServers());
            assertThat(cluster.brokers()).hasSize(3).allMatch(TestBroker::isRunning);
            cluster.leaderOf("orders", 1).kill();
            cluster.leaderOf("orders", 1).pause();
        }

        @Nested
        class Inner {
            @Test
            void sharesIt(TidelineCluster cluster) {
                EVENTS.add(cluster.bootstrapServers());
            }
        }
    }

    @TidelineTest(settings = "num.partitions")
    static class Malformed {
        @Test
        void neverRuns() {
            throw new AssertionError("The class should have failed first");
        }
    }

    /** A bean that reads the property once, as a client factory does. */
    static class Application implements DisposableBean {
        final String servers;

        Application(Environment environment) {
            servers = environment.getProperty(PROPERTY, "none");
        }

        @Override
        public void destroy() {
            EVENTS.add(servers.equals(System.getProperty(PROPERTY)) ? "closed before its cluster" : "closed late");
        }
    }

    abstract static class SpringSample {
        @Autowired
        Application application;

        @Test
        void isGivenTheCluster(TidelineCluster cluster) {
            assertThat(application.servers).isEqualTo(cluster.bootstrapServers());
        }
    }

    @SpringJUnitConfig(Application.class)
    static class WithoutCluster {
        @Test
        void leavesAContextInTheCache(@Autowired Application application) {
            assertThat(application.servers).isEqualTo("none");
        }
    }

    @SpringJUnitConfig(Application.class)
    @TidelineTest(brokers = 1)
    static class SpringFirst extends SpringSample {}

    @TidelineTest(brokers = 1)
    @SpringJUnitConfig(Application.class)
    static class TidelineFirst extends SpringSample {}

    @SpringJUnitConfig(Application.class)
    @TidelineTest(brokers = 1)
    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    static class OneInstance extends SpringSample {}
}
