package io.tideline.server;

import io.tideline.coordinator.cluster.controller.Controller;
import io.tideline.coordinator.cluster.controller.CreateTopic;
import io.tideline.coordinator.cluster.controller.ReplicaLimit;
import io.tideline.coordinator.cluster.controller.TopicSettings;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.store.ZooKeeperSecurity;
import io.tideline.coordinator.transaction.TransactionSettings;
import io.tideline.log.config.LogSettings;
import io.tideline.model.Address;
import io.tideline.security.SecurityProtocol;
import io.tideline.server.access.ListenerPolicy;
import io.tideline.server.access.SecurityPolicy;
import io.tideline.server.group.GroupOperations;
import io.tideline.server.kafka.KafkaSettings;
import io.tideline.server.memory.MemoryPlan;
import io.tideline.server.platform.BrokerConfig;
import io.tideline.server.security.AddressQuotas;
import io.tideline.server.topic.InternalTopic;
import io.tideline.server.topic.TopicOperations;
import io.tideline.settings.Setting;
import io.tideline.settings.SettingErrors;
import io.tideline.settings.SettingException;
import io.tideline.settings.SettingSet;
import io.tideline.settings.Settings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The declarations of a broker's settings, and their conversion to its configuration and security policy. */
public final class BrokerSettings {

    static final Setting<Integer> BROKER_ID = Setting.integer("broker.id", 0, Integer.MAX_VALUE)
            .doc("This broker's id, which must be unique in the cluster.");
    static final Setting<String> RACK = Setting.text("broker.rack")
            .orElse("")
            .doc("The rack or availability zone of this broker. A partition's replicas are spread over as many "
                    + "racks as possible.");
    static final Setting<List<Path>> LOG_DIRS = Setting.list("log.dirs", Path::of)
            .doc("A comma-separated list of the directories that hold this broker's logs.");
    static final Setting<String> ZOOKEEPER = Setting.of("zookeeper.connect", BrokerSettings::checkConnectString)
            .doc("ZooKeeper's servers, as `host:port,host:port`, optionally followed by a `/chroot`.");
    static final Setting<Duration> SESSION_TIMEOUT = Setting.millis("zookeeper.session.timeout.ms", 100)
            .orElse(6_000)
            .doc("How long ZooKeeper waits for a silent broker before it ends that broker's session. Failover "
                    + "waits for this only when fewer than two other brokers are up to notice the failure.");
    static final Setting<Duration> CONNECTION_TIMEOUT = Setting.millis("zookeeper.connection.timeout.ms", 100)
            .orElse(20_000)
            .doc("How long a starting broker tries to join its cluster before it exits. "
                    + "`zookeeper.session.timeout.ms` is added, so that the registration of its previous run can "
                    + "expire.");
    static final Setting<Duration> SILENCE_LIMIT = Setting.millis("broker.session.timeout.ms", 200)
            .orElse(2_000)
            .doc("How long a broker may miss another's heartbeats before it suspects that broker. The controller "
                    + "fences a broker that a majority, and at least two, suspect. Give every broker the same value.");
    static final Setting<List<ListenerEndpoint>> LISTENERS = Setting.list("listeners", ListenerEndpoint::parse)
            .orElse("GRPC://127.0.0.1:9192,PLAINTEXT://127.0.0.1:9092,HTTP://127.0.0.1:9292")
            .doc("Where to listen, as `NAME://host:port`. `GRPC` serves Tideline's clients and the other brokers. "
                    + "A name like `GRPC_OUTSIDE` serves those clients under other addresses. "
                    + "`HTTP` serves metrics, health and the status page. Any other name is for Kafka's protocol.");
    static final Setting<List<ListenerEndpoint>> ADVERTISED = Setting.list(
                    "advertised.listeners", ListenerEndpoint::parse)
            .doc("The addresses that clients and other brokers are told to use, as `NAME://host:port`. A "
                    + "listener that is not named here advertises the address that it binds.");
    private static final Setting<String> INTER_BROKER_LISTENER = Setting.of(
                    "inter.broker.listener.name", name -> name.toUpperCase(Locale.ROOT))
            .doc(
                    "The Kafka listener whose hosts and security a [default `GRPC` listener](#kafkas-serverproperties) takes.");
    private static final Setting<SecurityProtocol> INTER_BROKER_PROTOCOL = Setting.oneOf(
                    "security.inter.broker.protocol", List.of(SecurityProtocol.values()))
            .doc("Another way to give `inter.broker.listener.name`, for a listener that is named after its protocol.");
    static final Setting<Integer> MAX_CONNECTIONS = Setting.integer("max.connections", 1, Integer.MAX_VALUE)
            .orElse(10_000)
            .doc("How many connections Kafka and gRPC clients may have open together. Any more are closed.");
    static final Setting<Long> MAX_QUEUED_BYTES = Setting.number("queued.max.request.bytes", 1 << 20)
            .doc(
                    "The memory for Kafka and gRPC requests that are still arriving or waiting for their turn. From half of it, "
                            + "large requests wait in line and stalled connections are closed. By default, an eighth of direct memory.");
    static final Setting<Integer> LOOPS = Setting.integer("num.network.threads", 1, 1024)
            .doc("The number of event loops, which serve all sockets and partitions. The default is one for each "
                    + "core.");
    static final Setting<Integer> BLOCKING_THREADS = Setting.integer("num.io.threads", 1, 1024)
            .orElse(8)
            .doc("The size of each of four thread pools: for fsyncs and truncations, opening files, lookups by "
                    + "time, and reading data that may not be in the page cache.");
    static final Setting<Integer> PARTITIONS = Setting.integer("num.partitions", 1, CreateTopic.MAX_PARTITIONS)
            .orElse(1)
            .doc("The number of partitions of a topic that is created without a partition count.");
    static final Setting<Integer> REPLICATION_FACTOR = Setting.integer("default.replication.factor", 1, Short.MAX_VALUE)
            .orElse(3)
            .doc("The replication factor of a topic that is created without one.");
    static final Setting<Boolean> AUTO_CREATE = Setting.flag("auto.create.topics.enable")
            .orElse(false)
            .doc("Whether a Kafka client's Metadata request for an unknown topic creates that topic.");
    static final Setting<Duration> LAG_LIMIT = Setting.millis("replica.lag.time.max.ms", 200)
            .orElse(30_000)
            .doc("How long a connected follower may lag before it leaves the ISR. Lower values unblock "
                    + "`acks=all` writes sooner, but evict followers during short stalls.");
    static final Setting<Duration> STALL_LIMIT = Setting.millis("log.dir.failure.timeout.ms", 1_000)
            .orElse(30_000)
            .doc("How long one piece of disk work may take before the broker hands its partitions to others. It takes "
                    + "them back when the disk answers again.");
    static final Setting<Duration> PROBE_LIMIT = Setting.millis("log.dir.probe.timeout.ms", 1_000)
            .orElse(5_000)
            .doc(
                    "While disk work is slow, the broker writes and fsyncs one byte in each log directory. If that takes this "
                            + "long, the disk has stalled, and the broker hands its partitions to others until it answers. "
                            + "A disk that blocks appends gets a fifth of this time.");
    static final Setting<Boolean> RETURN_LEADERS = Setting.flag("auto.leader.rebalance.enable")
            .orElse(true)
            .doc("Whether leadership returns to each partition's preferred (first) replica once that replica is "
                    + "in sync.");
    static final Setting<Integer> RETURN_LEADERS_AFTER = Setting.integer(
                    "leader.imbalance.check.interval.seconds", 1, Integer.MAX_VALUE)
            .orElse(10)
            .doc("How long the controller waits, after a partition's preferred replica is back in sync, before "
                    + "it returns leadership to that replica.");

    public static final SettingSet SET = new SettingSet(
                    "broker",
                    Stream.concat(
                                    Stream.of(
                                            BROKER_ID,
                                            RACK,
                                            LOG_DIRS,
                                            ZOOKEEPER,
                                            SESSION_TIMEOUT,
                                            CONNECTION_TIMEOUT,
                                            SILENCE_LIMIT,
                                            LISTENERS,
                                            ADVERTISED,
                                            INTER_BROKER_LISTENER,
                                            INTER_BROKER_PROTOCOL,
                                            MAX_CONNECTIONS,
                                            MAX_QUEUED_BYTES,
                                            LOOPS,
                                            BLOCKING_THREADS,
                                            PARTITIONS,
                                            REPLICATION_FACTOR,
                                            AUTO_CREATE,
                                            LAG_LIMIT,
                                            STALL_LIMIT,
                                            PROBE_LIMIT,
                                            RETURN_LEADERS,
                                            RETURN_LEADERS_AFTER,
                                            ReplicaLimit.SETTING,
                                            TopicOperations.DELETE_ENABLED,
                                            TopicSettings.MIN_IN_SYNC,
                                            TopicSettings.UNCLEAN_ELECTION),
                                    Stream.of(
                                                    SecurityPolicy.SETTINGS,
                                                    AddressQuotas.SETTINGS,
                                                    ZooKeeperSecurity.SETTINGS,
                                                    KafkaSettings.ALL,
                                                    LogSettings.BROKER,
                                                    InternalTopic.SETTINGS,
                                                    GroupOperations.SETTINGS,
                                                    TransactionSettings.ALL)
                                            .flatMap(List::stream))
                            .toList())
            .withOverrides(ListenerPolicy.PREFIX, ListenerPolicy.OVERRIDABLE);

    private BrokerSettings() {}

    /** @throws SettingException if a setting is missing, or contradicts another */
    public static BrokerConfig toConfig(Settings settings, MemoryPlan memory) {
        Optional<Duration> returnLeadersAfter = settings.get(RETURN_LEADERS)
                ? Optional.of(Duration.ofSeconds(settings.get(RETURN_LEADERS_AFTER)))
                : Optional.empty();
        return new BrokerConfig(
                settings.get(BROKER_ID),
                advertised(settings),
                settings.given(RACK).filter(rack -> !rack.isBlank()),
                settings.get(LAG_LIMIT),
                settings.get(SILENCE_LIMIT),
                settings.get(CONNECTION_TIMEOUT).plus(settings.get(SESSION_TIMEOUT)),
                settings.get(STALL_LIMIT),
                settings.get(PROBE_LIMIT),
                new BrokerConfig.TopicDefaults(settings.get(PARTITIONS), settings.get(REPLICATION_FACTOR)),
                new Controller.Policy(
                        settings.get(TopicSettings.MIN_IN_SYNC),
                        settings.get(TopicSettings.UNCLEAN_ELECTION),
                        returnLeadersAfter),
                uncheckedPolicy(settings, new SettingErrors()).checksAcls(),
                memory,
                settings);
    }

    /**
     * @throws SettingException if a listener is less secure than its name says, or is open to anyone without consent
     */
    public static SecurityPolicy toSecurityPolicy(Settings settings) {
        var errors = new SettingErrors();
        SecurityPolicy policy = uncheckedPolicy(settings, errors);
        new ListenerChecks(settings, settings.get(LISTENERS), policy).addTo(errors);
        errors.throwIfAny();
        return policy;
    }

    private static SecurityPolicy uncheckedPolicy(Settings settings, SettingErrors errors) {
        return new SecurityPolicy(
                settings,
                settings.get(LISTENERS).stream().map(ListenerEndpoint::name).toList(),
                errors);
    }

    /**
     * The listener over which the settings would have Kafka's brokers replicate, if they name one.
     *
     * @throws SettingException if there is no such listener
     */
    static Optional<ListenerEndpoint> interBrokerListener(Settings settings, List<ListenerEndpoint> listeners) {
        Optional<String> byName = settings.given(INTER_BROKER_LISTENER).filter(name -> !name.isEmpty());
        Optional<String> byProtocol = settings.given(INTER_BROKER_PROTOCOL).map(SecurityProtocol::name);
        if (byName.isPresent() && byProtocol.isPresent() && !byName.equals(byProtocol)) {
            throw new SettingException(
                    "Set either %s or %s.".formatted(INTER_BROKER_LISTENER.name(), INTER_BROKER_PROTOCOL.name()));
        }
        return byName.or(() -> byProtocol)
                .map(name -> listeners.stream()
                        .filter(listener -> listener.name().equals(name))
                        .findFirst()
                        .orElseThrow(() -> new SettingException("%s names %s, which listeners does not."
                                .formatted(
                                        (byName.isPresent() ? INTER_BROKER_LISTENER : INTER_BROKER_PROTOCOL).name(),
                                        name))));
    }

    private static Map<String, Address> advertised(Settings settings) {
        Map<String, ListenerEndpoint> listeners = byName(settings.get(LISTENERS), LISTENERS);
        if (!listeners.containsKey(BrokerRegistration.GRPC_LISTENER)) {
            throw new SettingException("listeners needs an entry GRPC://host:port. Brokers replicate over it.");
        }
        byName(settings.given(ADVERTISED).orElse(List.of()), ADVERTISED).forEach((name, listener) -> {
            if (listeners.put(name, listener) == null) {
                throw new SettingException("advertised.listeners names " + name + ", which listeners does not.");
            }
        });
        Map<String, Address> advertised = new TreeMap<>();
        for (ListenerEndpoint listener : listeners.values()) {
            if (!listener.isOnEveryInterface()) {
                advertised.put(listener.name(), listener.address());
            } else if (!listener.name().equals(BrokerRegistration.HTTP_LISTENER)) {
                throw new SettingException(
                        "Nobody can connect to %s. Name this machine in advertised.listeners, as in %s://broker1:%d."
                                .formatted(
                                        listener,
                                        listener.name(),
                                        listener.address().port()));
            }
        }
        return advertised;
    }

    private static Map<String, ListenerEndpoint> byName(List<ListenerEndpoint> listeners, Setting<?> setting) {
        Map<String, ListenerEndpoint> byName = new TreeMap<>();
        for (ListenerEndpoint listener : listeners) {
            if (byName.put(listener.name(), listener) != null) {
                throw new SettingException(setting.name() + " names " + listener.name() + " twice.");
            }
        }
        return byName;
    }

    /** The address at which the other brokers reach this one. */
    public static Address grpcAddressOf(Settings settings) {
        return Objects.requireNonNull(advertised(settings).get(BrokerRegistration.GRPC_LISTENER));
    }

    private static String checkConnectString(String text) {
        String compact = text.replace(" ", "");
        for (String server : compact.split("/", 2)[0].split(",", -1)) {
            if (server.isEmpty()
                    || (server.contains(":") && Address.parse(server).host().isEmpty())) {
                throw new IllegalArgumentException("expected host:port, or several with commas between");
            }
        }
        return compact;
    }
}
