package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.tideline.coordinator.group.FetchedOffsets;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.OffsetCommit;
import io.tideline.coordinator.transaction.ProducerEpoch;
import io.tideline.coordinator.transaction.TransactionMetadata;
import io.tideline.replication.Acks;
import io.tideline.server.group.GroupOperations;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;

/** One broker's wall clock is wrong. Records, offsets and transactional ids are kept for a minute, and no less. */
class ClockTest {
    private static final long KEPT_MS = 60_000;
    private static final Map<String, String> SETTINGS = Map.of(
            "log.retention.ms", "60000",
            "log.message.timestamp.type", "LogAppendTime",
            "log.retention.check.interval.ms", "1000",
            "offsets.retention.minutes", "1",
            "offsets.retention.check.interval.ms", "1000",
            "transactional.id.expiration.ms", "60000",
            "transaction.remove.expired.transaction.cleanup.interval.ms", "1000");
    private static final Map<String, String> COMPACTED = Map.of("cleanup.policy", "compact");

    private final SimCluster cluster = SimCluster.withBrokers(3, SETTINGS);
    private final SimBroker a = cluster.broker(1);
    private final SimBroker b = cluster.broker(2);
    private final SimBroker c = cluster.broker(3);
    private final SimPartition orders = cluster.createPartition("orders", Map.of("min.insync.replicas", "1"), a, b, c);

    @Test
    void followerWhoseClockJumpsAheadKeepsItsRecordsAndIsReported() {
        orders.produce(Acks.ALL, "paid");

        List<String> lines = logOf("io.tideline.coordinator.cluster.liveness.ClusterClock", () -> {
            b.clock().setWrongBy(Duration.ofDays(8));
            cluster.runFor(5_000);
        });

        assertThat(orders.valuesOn(b)).containsExactly("paid");
        assertThat(lines).hasSize(4).anyMatch(line -> line.startsWith("The clock of broker 2 is 691200 s ahead"));
    }

    @ParameterizedTest
    @ValueSource(ints = {8, -8})
    void leaderThatStartsWithAWrongClockWhileAPeerIsDown(int days) {
        c.kill();
        a.stop();
        a.clock().setWrongBy(Duration.ofDays(days));
        a.startAndJoin();
        cluster.runUntil(() -> orders.state().isr().contains(a.id()));
        orders.moveLeaderTo(a);

        orders.produce(Acks.ALL, "paid");

        assertIsKeptForItsRetention(a, b);
    }

    @Test
    void leaderThatStartsAloneWithAClockFarBehindStampsNothingInThePast() {
        List.of(b, c, a).forEach(SimBroker::stop);
        a.clock().setWrongBy(Duration.ofDays(-8));
        a.startAndJoin();
        cluster.runUntil(() -> orders.isLedBy(a));

        orders.produce(Acks.ALL, "paid");
        List.of(b, c).forEach(SimBroker::startAndJoin);

        assertIsKeptForItsRetention(a, b, c);
    }

    @Test
    void brokerThatHearsNoPeersClockResumesRetentionAfterTenMinutes() {
        orders.produce(Acks.ALL, "paid");
        List.of(b, c, a).forEach(SimBroker::stop);
        a.startAndJoin();

        cluster.runFor(590_000);
        assertThat(orders.valuesOn(a)).containsExactly("paid");
        cluster.runFor(15_000);
        assertThat(orders.valuesOn(a)).isEmpty();
    }

    @Test
    void onlyBrokerAppliesRetentionAndLogsItWithinBounds() {
        SimCluster single = SimCluster.withBrokers(1, SETTINGS);
        single.createTopic("many", 205, 1, Map.of());
        single.runFor(1_000);
        single.partitions().forEach(partition -> partition.produce(Acks.ALL, "paid", "shipped"));

        List<String> lines =
                logOf("io.tideline.replication.manager.RetentionLog", () -> single.runFor(2 * KEPT_MS + 5_000));

        assertThat(lines).hasSize(201);
        assertThat(lines.get(0))
                .matches("Retention removed offsets 0 to 1 of many-\\d+, 147 bytes, by retention.ms=60000");
        assertThat(lines.get(200)).startsWith("Retention made 5 more removals in the last minute, of 735 bytes");
    }

    @ParameterizedTest
    @ValueSource(ints = {8, -8})
    void offsetsAndTransactionalIdsOutliveAJumpOfTheirCoordinatorsClock(int days) {
        cluster.createPartition("__consumer_offsets", COMPACTED, a, b, c);
        cluster.createPartition("__transaction_state", COMPACTED, a, b, c);
        GroupOperations groups = a.core().groups();
        a.clock().setWrongBy(Duration.ofDays(Math.min(0, days)));
        cluster.<String>ask(reply -> groups.commit(
                        "billing", MemberIdentity.OUTSIDER, List.of(new OffsetCommit(orders.name(), 5, "")), reply))
                .result();
        cluster.<ProducerEpoch>ask(reply -> SimTransactor.init(a, "till", 1_000, reply))
                .result();
        a.clock().setWrongBy(Duration.ofDays(Math.max(0, days)));

        cluster.runFor(KEPT_MS - 2_000);
        assertThat(List.of(hasOffset(groups), knowsTransactionalId())).containsOnly(true);
        cluster.runFor(5_000);
        assertThat(List.of(hasOffset(groups), knowsTransactionalId())).containsOnly(false);
    }

    private void assertIsKeptForItsRetention(SimBroker... replicas) {
        cluster.runFor(KEPT_MS - 5_000);
        assertThat(replicas)
                .allSatisfy(broker -> assertThat(orders.valuesOn(broker)).containsExactly("paid"));
        cluster.runFor(10_000);
        assertThat(replicas)
                .allSatisfy(broker -> assertThat(orders.valuesOn(broker)).isEmpty());
    }

    private boolean hasOffset(GroupOperations groups) {
        return !cluster.<FetchedOffsets>ask(
                        reply -> groups.fetch("billing", MemberIdentity.OUTSIDER, Optional.empty(), reply))
                .result()
                .offsets()
                .isEmpty();
    }

    private boolean knowsTransactionalId() {
        return cluster.<TransactionMetadata>ask(reply -> SimTransactor.idsOn(a).describe("till", reply))
                .succeeded();
    }

    /** The lines that one logger gets from this thread, which runs all of the simulated brokers. */
    private static List<String> logOf(String loggerName, Runnable story) {
        var logger = (Logger) LoggerFactory.getLogger(loggerName);
        String thread = Thread.currentThread().getName();
        var appender = new ListAppender<ILoggingEvent>() {
            @Override
            protected void append(ILoggingEvent event) {
                if (event.getThreadName().equals(thread)) {
                    super.append(event);
                }
            }
        };
        appender.start();
        logger.addAppender(appender);
        logger.setAdditive(false);
        logger.setLevel(Level.INFO);
        try {
            story.run();
        } finally {
            logger.setLevel(null);
            logger.setAdditive(true);
            logger.detachAppender(appender);
        }
        return appender.list.stream().map(ILoggingEvent::getFormattedMessage).toList();
    }
}
