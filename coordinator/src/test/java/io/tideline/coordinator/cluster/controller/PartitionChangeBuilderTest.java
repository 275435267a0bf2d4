package io.tideline.coordinator.cluster.controller;

import static io.tideline.coordinator.cluster.image.TestViews.ids;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.image.TestViews;
import io.tideline.replication.state.CopyState;
import io.tideline.replication.state.LogEnd;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.StateProposal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Elections for replicas 1, 2 and 3, with a min ISR of 2. A state is written as its leader, ISR, eligible replicas and
 * last known eligible replicas, with a dash for none.
 */
class PartitionChangeBuilderTest {
    private static final int MIN_ISR = 2;

    private final TestViews cluster = TestViews.brokers(3);

    @ParameterizedTest(name = "{0}")
    @CsvSource(textBlock = """
            # case,                                   before,    brokers 1 to 3,             after
            all is well,                              1 123 - -, UP UP UP,                   1 123 - -
            the leader dies,                          1 123 - -, DOWN UP UP,                 2 23 - -
            a follower dies,                          1 123 - -, UP DOWN UP,                 1 13 - -
            one outside the ISR is passed over,       1 13 - -,  DOWN UP UP,                 3 3 1 -
            one outside the ISR is never elected,     1 13 - -,  DOWN UP DOWN,               - - 13 -
            the ISR comes before the electable,       - 3 1 -,   UP UP UP,                   3 3 1 -
            an electable replica returns,             - - 13 -,  DOWN UP UP,                 3 3 1 -
            a crash makes a replica doubtful,         - - 13 -,  UNCLEAN UP DOWN,            - - 3 1
            a stopping leader hands over,             1 123 - -, STOPPING UP UP,             2 23 - -
            a stopping leader has no successor,       1 1 2 -,   STOPPING DOWN DOWN,         1 1 2 -
            a drained leader hands over and stays,    1 123 - -, DRAINED UP UP,              2 123 - -
            a drained replica is the last choice,     1 123 - -, DOWN DRAINED UP,            3 23 - -
            """)
    void brokersComeAndGo(String name, String before, String availabilities, String after) {
        int broker = 1;
        for (String standing : availabilities.split(" ", -1)) {
            put(broker++, BrokerAvailability.valueOf(standing));
        }

        PartitionState result = change(state(before), leadership -> {});

        assertThat(describe(result)).isEqualTo(after);
        assertThat(result.leaderEpoch()).isEqualTo(before.charAt(0) == after.charAt(0) ? 0 : 1);
        assertThat(result.uncleanEpoch()).isEmpty();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(textBlock = """
            # case,                          before,    epoch@end of 1, 2 and 3,  leader
            the longest log,                 - - - 123, 4@10, 4@12, 4@11,         2
            a later epoch before a length,   - - - 123, 4@99, 4@12, 5@11,         3
            a report is missing,             - - - 123, 4@10, 4@12,     ,
            a log is offline,                - - - 123, 4@10, 4@12, offline,
            one log is lost,                 - - - 123, 4@10, 4@12, lost,         2
            as many are lost as min ISR,     - - - 123, 4@10, lost, lost,
            an electable replica is away,    - - 3 12,  4@10, 4@12,     ,
            """)
    void afterCrashesTheLongestLogIsElectedOnceItIsKnown(
            String name, String before, String first, String second, String third, Integer leader) {
        PartitionState state = state(before);
        state.eligible().forEach(cluster::deregister);

        state = report(report(report(state, 1, first), 2, second), 3, third);

        assertThat(state.leader()).isEqualTo(leader == null ? OptionalInt.empty() : OptionalInt.of(leader));
        assertThat(state.uncleanEpoch().isPresent()).isEqualTo(leader != null);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(textBlock = """
            # case,                                  before,    from, joins, leaves, after
            the leader adds a follower,              1 13 - -,  1,    2,     ,       1 123 - -
            commits resume and leave others behind,  1 1 2 3,   1,    2,     ,       1 12 - -
            a follower has restarted since,          1 12 - -,  1,    3,     ,       1 12 - -
            a drop below min ISR,                    1 12 - -,  1,    ,      2,      1 1 2 -
            only the leader may propose,             1 123 - -, 2,    ,      3,      1 123 - -
            the leader hands over,                   1 123 - -, 1,    ,      1,      2 23 - -
            the leader has nobody to hand over to,   1 1 2 -,   1,    ,      1,      1 1 2 -
            """)
    void aLeaderProposes(String name, String before, int from, Integer joins, String leaves, String after) {
        var proposal = new StateProposal.AlterIsr(joins == null ? Map.of() : Map.of(joins, (long) joins), ids(leaves));

        // Broker 3 has registered again since it fetched.
        PartitionState result =
                change(state(before), leadership -> leadership.apply(from, proposal, joining -> joining.getKey() != 3));

        assertThat(describe(result)).isEqualTo(after);
    }

    @ParameterizedTest
    @CsvSource({"1 123 - -, 1 13 - -", "1 12 - -, 1 1 - 2"})
    void aReplicaThatFindsDamageEndsTheEpochAndIsNotElectable(String before, String after) {
        PartitionState result = change(
                state(before), leadership -> leadership.apply(2, new StateProposal.ResignReplica(), joining -> true));

        assertThat(describe(result)).isEqualTo(after);
        assertThat(result.leaderEpoch()).isOne();
    }

    private PartitionState report(PartitionState state, int broker, String end) {
        return end == null
                ? state
                : change(
                        state,
                        leadership ->
                                leadership.apply(broker, new StateProposal.ReportLogEnd(logEnd(end)), joining -> true));
    }

    private PartitionState change(PartitionState before, Consumer<PartitionChangeBuilder> change) {
        var leadership = new PartitionChangeBuilder(before, new BrokerAvailabilities(cluster.view()), MIN_ISR);
        change.accept(leadership);
        leadership.settle();
        return leadership.result();
    }

    private void put(int broker, BrokerAvailability availability) {
        switch (availability) {
            case UP -> {}
            case DRAINED -> cluster.drain(broker);
            case STOPPING -> cluster.register(cluster.registration(broker).withStopping(true));
            case DOWN -> cluster.deregister(broker);
            case UNCLEAN -> cluster.register(TestViews.run(broker, 50, "after a crash"));
        }
    }

    private static LogEnd logEnd(String text) {
        String[] parts = text.split("@", -1);
        return switch (text) {
            case "offline" -> LogEnd.OFFLINE;
            case "lost" -> LogEnd.NO_LOG;
            default -> new LogEnd(OptionalInt.of(Integer.parseInt(parts[0])), Long.parseLong(parts[1]));
        };
    }

    private static PartitionState state(String text) {
        String[] parts = text.replace("-", "").split(" ", -1);
        return new PartitionState(
                0,
                List.of(1, 2, 3),
                ids(parts[0]).stream().mapToInt(id -> id).findAny(),
                0,
                ids(parts[1]),
                ids(parts[2]),
                ids(parts[3]),
                Map.of(),
                Map.of(),
                MIN_ISR,
                OptionalInt.empty(),
                Optional.empty(),
                Optional.empty(),
                Set.of(),
                CopyState.NONE);
    }

    private static String describe(PartitionState state) {
        String leader =
                state.leader().isPresent() ? Integer.toString(state.leader().getAsInt()) : "-";
        return String.join(
                " ", leader, digits(state.isr()), digits(state.eligible()), digits(state.lastKnownEligible()));
    }

    private static String digits(Set<Integer> brokers) {
        return brokers.isEmpty() ? "-" : brokers.stream().map(String::valueOf).collect(Collectors.joining());
    }
}
