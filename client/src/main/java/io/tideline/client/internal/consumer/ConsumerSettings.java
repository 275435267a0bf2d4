package io.tideline.client.internal.consumer;

import io.tideline.client.internal.cluster.ConnectionSettings;
import io.tideline.settings.Setting;
import io.tideline.settings.SettingSet;
import io.tideline.settings.Settings;
import io.tideline.v1.OffsetQuery.Edge;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A consumer's settings, checked and read once. */
public final class ConsumerSettings {
    private static final Setting<String> RESET = Setting.oneOf(
                    "auto.offset.reset", List.of("earliest", "latest", "none"))
            .orElse("latest")
            .doc("Where a partition with no position starts. If given, also where one goes on after losing its place.");
    private static final Setting<Integer> MAX_POLL_RECORDS = Setting.integer("max.poll.records", 1, Integer.MAX_VALUE)
            .orElse(500)
            .doc("The most records that one poll returns.");
    private static final Setting<Integer> PREFETCH = Setting.integer("fetch.max.bytes", 1, Integer.MAX_VALUE)
            .orElse(32 << 20)
            .doc("The bytes that may be fetched ahead of the polls, over all partitions.");
    private static final Setting<Integer> PARTITION_FETCH = Setting.integer(
                    "max.partition.fetch.bytes", 1, Integer.MAX_VALUE)
            .orElse(1 << 20)
            .doc("The most bytes that one fetch asks for. A larger batch still comes whole.");
    private static final Setting<Integer> MIN_FETCH = Setting.integer("fetch.min.bytes", 0, Integer.MAX_VALUE)
            .orElse(1)
            .doc(
                    "The bytes that a partition must have before its fetch is answered, unless fetch.max.wait.ms passes first.");
    private static final Setting<Integer> MAX_WAIT = Setting.integer("fetch.max.wait.ms", 0, 300_000)
            .orElse(500)
            .doc("How long a fetch waits for fetch.min.bytes.");
    private static final Setting<String> ISOLATION = Setting.oneOf(
                    "isolation.level", List.of("read_uncommitted", "read_committed"))
            .orElse("read_uncommitted")
            .doc("With read_committed, skips aborted transactions and waits at the first open one.");

    public static final SettingSet ALL = ConnectionSettings.plus(
            "consumer",
            RESET,
            MAX_POLL_RECORDS,
            PREFETCH,
            PARTITION_FETCH,
            MIN_FETCH,
            MAX_WAIT,
            ISOLATION,
            GroupSettings.ID,
            GroupSettings.INSTANCE_ID,
            GroupSettings.SESSION_TIMEOUT,
            GroupSettings.AUTO_COMMIT,
            GroupSettings.AUTO_COMMIT_INTERVAL,
            GroupSettings.MAX_POLL_INTERVAL);

    final ConnectionSettings connection;
    final Optional<GroupSettings> group;

    /** Where {@code auto.offset.reset} starts a partition that has no position. Null for {@code none}. */
    final @Nullable Edge start;

    /** Whether an out-of-range position is reset. That skips records, so it needs an explicit auto.offset.reset. */
    final boolean resetsLostPosition;

    final int maxPollRecords;
    final int prefetchBytes;
    final int partitionFetchBytes;
    final boolean readCommitted;

    /** Above 1 only if a fetch may hold records back, which it does for {@link #maxWaitMs}. */
    final int minFetchBytes;

    final int maxWaitMs;

    ConsumerSettings(Map<String, String> given) {
        Settings settings = ALL.parse(given);
        connection = ConnectionSettings.from(settings);
        group = GroupSettings.from(settings);
        start = switch (settings.get(RESET)) {
            case "earliest" -> Edge.EDGE_START;
            case "latest" -> Edge.EDGE_END;
            default -> null;
        };
        resetsLostPosition = start != null && settings.given(RESET).isPresent();
        maxPollRecords = settings.get(MAX_POLL_RECORDS);
        prefetchBytes = settings.get(PREFETCH);
        partitionFetchBytes = settings.get(PARTITION_FETCH);
        maxWaitMs = settings.get(MAX_WAIT);
        minFetchBytes = maxWaitMs == 0 ? 1 : settings.get(MIN_FETCH);
        readCommitted = settings.get(ISOLATION).equals("read_committed");
    }
}
