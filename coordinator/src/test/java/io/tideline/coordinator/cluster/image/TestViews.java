package io.tideline.coordinator.cluster.image;

import io.tideline.coordinator.access.AccessRules;
import io.tideline.model.Address;
import io.tideline.replication.state.FeatureLevel;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A builder of views without topics. Broker N begins as an active member, with broker epoch N and ZooKeeper session N. */
public final class TestViews {
    private final Map<Integer, Versioned<BrokerRegistration>> registrations = new TreeMap<>();
    private final Map<Integer, Long> sessions = new TreeMap<>();
    private final Map<Integer, Versioned<BrokerState>> members = new TreeMap<>();
    private final Map<Integer, Versioned<DecommissionState>> withdrawals = new TreeMap<>();

    /** Broker 1 is the controller. */
    public static TestViews brokers(int count) {
        var views = new TestViews();
        for (int id = 1; id <= count; id++) {
            views.register(run(id, id, "run " + id)).status(id, BrokerState.Status.ACTIVE);
        }
        return views;
    }

    /** A run that did not follow a clean stop. */
    public static BrokerRegistration run(int id, long epoch, String incarnation) {
        return new BrokerRegistration(
                id,
                epoch,
                incarnation,
                FeatureLevel.LATEST.number(),
                "disk" + id,
                OptionalLong.empty(),
                Map.of(BrokerRegistration.GRPC_LISTENER, new Address("broker" + id, 9192)),
                Optional.empty(),
                false,
                Set.of());
    }

    /** The brokers in a table's cell, such as 1 and 3 for "13". An empty cell is null. */
    public static Set<Integer> ids(String digits) {
        return digits == null
                ? Set.of()
                : digits.chars().mapToObj(Character::getNumericValue).collect(Collectors.toSet());
    }

    public BrokerRegistration registration(int id) {
        return registrations.get(id).value();
    }

    public TestViews register(BrokerRegistration registration) {
        registrations.put(registration.id(), new Versioned<>(registration, 0));
        sessions.put(registration.id(), (long) registration.id());
        return this;
    }

    public TestViews deregister(int id) {
        registrations.remove(id);
        sessions.remove(id);
        return this;
    }

    public TestViews status(int id, BrokerState.Status status) {
        BrokerRegistration run = registration(id);
        members.put(
                id, new Versioned<>(new BrokerState(id, run.epoch(), run.incarnation(), status, run.directories()), 0));
        return this;
    }

    public TestViews drain(int id) {
        withdrawals.put(id, new Versioned<>(DecommissionState.DRAINED, 0));
        return this;
    }

    public TestViews suspect(int suspect, Set<Integer> by) {
        by.forEach(id -> register(
                registration(id).withSuspects(Set.of(registration(suspect).epoch()))));
        return this;
    }

    public MetadataImage view() {
        return new MetadataImage(
                "cluster",
                FeatureLevel.LATEST,
                new Versioned<>(Revision.NONE, 0),
                new ControllerRegistration(0, OptionalLong.of(1)),
                new Versioned<>(100L, 0),
                new TreeMap<>(registrations),
                new TreeMap<>(sessions),
                new TreeMap<>(members),
                new TreeMap<>(withdrawals),
                Map.of(),
                List.of(),
                List.of(),
                AccessRules.NONE,
                LiveSettings.NONE,
                Map.of());
    }
}
