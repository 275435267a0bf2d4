package io.tideline.sim;

import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import io.tideline.loop.Loop;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The ZooKeeper data loss of a {@link Nemesis}: it empties or restores the data, and retries {@code cluster recover}.
 */
final class ZooKeeperLosses {
    private static final Pattern REVISION = Pattern.compile("(?m)^/revision\t.*?\"number\":(\\d+)");
    private static final int MAX_REACTION_MS = 3_000;

    private final SimCluster cluster;
    private final Loop operator;
    private Map<String, Node> backup = Map.of();
    private long backupRevision;

    ZooKeeperLosses(SimCluster cluster) {
        this.cluster = cluster;
        this.operator = cluster.scheduler().newLane();
    }

    /** Call it before each step of the nemesis. */
    void onTurn() {
        if (!cluster.awaitsRecovery() && (backup.isEmpty() || cluster.random().nextInt(8) == 0)) {
            backup = cluster.zooKeeper().backUp();
            backupRevision = cluster.stored().revision().value().number();
        }
    }

    /**
     * Loses the data only if each broker can notice. One that cannot and is alone goes on from the backup, which {@link
     * MetadataRecoveryTest} covers. Returns what it did.
     */
    String strike() {
        long oldestCopy = cluster.brokers().stream()
                .mapToLong(ZooKeeperLosses::revisionOnDiskOf)
                .min()
                .orElseThrow();
        if (cluster.awaitsRecovery() || oldestCopy <= 0) {
            return "spared, as a broker has no copy or the last recovery is not over";
        }
        boolean restores = oldestCopy > backupRevision && cluster.random().nextBoolean();
        cluster.restoreZooKeeper(restores ? backup : Map.of());
        recoverLater();
        return restores ? "ZooKeeper is back at revision " + backupRevision : "ZooKeeper is empty";
    }

    private void recoverLater() {
        operator.schedule(cluster.random().nextInt(MAX_REACTION_MS), () -> {
            if (cluster.awaitsRecovery()) {
                SimBroker asked = cluster.pick(cluster.brokers());
                if (asked.isRunning()) {
                    cluster.requestRecovery(asked, Set.of());
                }
                recoverLater();
            }
        });
    }

    private static long revisionOnDiskOf(SimBroker broker) {
        Path copy = Path.of("/data/cluster-metadata");
        try {
            Matcher revision =
                    REVISION.matcher(broker.disk().exists(copy) ? broker.disk().readText(copy) : "");
            return revision.find() ? Long.parseLong(revision.group(1)) : -1;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
