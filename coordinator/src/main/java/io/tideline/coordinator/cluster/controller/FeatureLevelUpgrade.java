package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.store.Write;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Member;
import io.tideline.coordinator.cluster.view.Paths;
import io.tideline.coordinator.cluster.view.Revision;
import io.tideline.coordinator.cluster.view.Values;
import io.tideline.coordinator.cluster.view.Versioned;
import io.tideline.replication.state.FeatureLevel;
import java.util.List;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Raises the cluster's feature level to the highest that every known broker supports. */
final class FeatureLevelUpgrade {
    private static final Logger LOG = LoggerFactory.getLogger(FeatureLevelUpgrade.class);

    private FeatureLevelUpgrade() {}

    /** One transaction, or nothing if the level must stay. */
    static List<Write> next(ClusterView view) {
        int supported = IntStream.concat(
                        view.registrations().values().stream()
                                .mapToInt(stored -> stored.value().maxLevel()),
                        view.members().values().stream()
                                .map(Versioned::value)
                                .filter(member -> !view.isRetired(member.id()))
                                .mapToInt(Member::maxLevel))
                .reduce(FeatureLevel.LATEST.number(), Math::min);
        if (supported <= view.level().number()) {
            return List.of();
        }
        LOG.info(
                "Every broker supports feature level {}, so the cluster moves to it. No older broker can join from now on",
                supported);
        return List.of(
                // A broker that has registered since the view may lack the level.
                new Write.Check(Paths.BROKER_EPOCH, view.lastBrokerEpoch().version()),
                Write.Create.persistent(Paths.REVISION, Values.of(Revision.NONE)),
                new Write.Update(
                        Paths.CLUSTER,
                        Values.cluster(view.clusterId(), FeatureLevel.of(supported)),
                        Write.ANY_VERSION));
    }
}
