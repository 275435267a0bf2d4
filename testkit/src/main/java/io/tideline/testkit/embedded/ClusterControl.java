package io.tideline.testkit.embedded;

import io.tideline.coordinator.cluster.controller.ElectLeaders;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.state.PartitionState;
import io.tideline.server.broker.Broker;
import io.tideline.server.routing.CoordinatorRouter;
import io.tideline.server.topic.InternalTopic;
import io.tideline.server.topic.TopicOperations;
import io.tideline.server.topic.TopicOperations.NewTopic;
import io.tideline.testkit.process.Await;
import io.tideline.v1.ErrorCode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The questions and changes that a test puts to its cluster. They go straight to the brokers' objects, so they need no
 * client or login, and no fault on the clients' links holds them up. Each waits until all brokers that are in touch agree.
 */
final class ClusterControl {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final long ANSWER_TIMEOUT_MS = 2_000;

    /** The reason why an attempt failed, and the next one may not. */
    private static final class NotYet extends Exception {
        private static final long serialVersionUID = 1;

        NotYet(String reason) {
            super(reason, null, false, false);
        }
    }

    private interface Attempt<T> {
        T run() throws NotYet, InterruptedException;
    }

    private final List<EmbeddedBroker> brokers;

    ClusterControl(List<EmbeddedBroker> brokers) {
        this.brokers = brokers;
    }

    /** Creates these topics, and that of the groups' offsets, whose absence would cost a first consumer a backoff. */
    void createFirstTopics(Map<String, Integer> partitionsByTopic) throws InterruptedException {
        for (Map.Entry<String, Integer> topic : partitionsByTopic.entrySet()) {
            create(newTopic(topic.getKey(), topic.getValue(), Map.of()));
        }
        createIfAbsent(InternalTopic.OFFSETS);
    }

    void createTopic(String name, int partitions, Map<String, String> settings) throws InterruptedException {
        create(newTopic(name, partitions, settings));
        for (int partition = 0; partition < partitions; partition++) {
            leaderOf(new PartitionName(name, partition));
        }
    }

    /** Returns the partition of a coordinator's topic that holds this key. */
    PartitionName partitionOf(InternalTopic internal, String key) throws InterruptedException {
        TopicImage topic = createIfAbsent(internal);
        return topic.partitionName(
                CoordinatorRouter.partitionOf(key, topic.partitions().size()));
    }

    int leaderOf(PartitionName name) throws InterruptedException {
        return retry(() -> agreedState(name).leader().orElseThrow());
    }

    /** Makes another replica the preferred leader, and then elects it. */
    int moveLeader(PartitionName name) throws InterruptedException {
        PartitionState before = retry(() -> agreedState(name));
        List<Integer> others = before.replicas().stream()
                .filter(id ->
                        !before.isLedBy(id) && brokers.get(id - 1).inTouch().isPresent())
                .sorted(Comparator.comparing(id -> !before.isr().contains(id)))
                .toList();
        if (others.isEmpty()) {
            throw new IllegalStateException(name + " has no other replica that is up and in touch.");
        }
        int next = others.get(0);
        List<Integer> order = Stream.concat(Stream.of(next), before.replicas().stream())
                .distinct()
                .toList();
        retry(() -> change((topics, reply) -> topics.move(Map.of(name, order), OptionalLong.empty(), reply)));
        return retry(() -> {
            change((topics, reply) -> topics.elect(ElectLeaders.Kind.PREFERRED, List.of(name), reply));
            require(agreedState(name).isLedBy(next), "Broker " + next + " has not taken over " + name + ".");
            return next;
        });
    }

    void awaitHealthy() throws InterruptedException {
        retry(() -> {
            for (EmbeddedBroker broker : brokers) {
                require(
                        broker.inTouch().isPresent(),
                        "Broker " + broker.id() + " is down, paused or isolated. heal() ends that.");
            }
            List<Broker> all = inTouch();
            MetadataImage view = all.get(0).partitions().view();
            for (Broker broker : all) {
                requireMember(broker, view);
            }
            for (TopicImage topic : view.topics().values()) {
                for (int partition = 0; partition < topic.partitions().size(); partition++) {
                    PartitionName name = topic.partitionName(partition);
                    require(existsOnAny(name), name + " has just been deleted.");
                    require(!agreedState(name).isUnderReplicated(), name + " has a replica that is not in sync.");
                }
            }
            return true;
        });
    }

    private void requireMember(Broker broker, MetadataImage reference) throws NotYet {
        MetadataImage own = broker.partitions().view();
        List<BrokerRegistration> live = own.liveBrokers();
        require(
                broker.isReady()
                        && broker.reporter().zooKeeperTrouble().isEmpty()
                        && own.controller().isPresent()
                        && live.size() == brokers.size()
                        && live.stream().allMatch(other -> other.suspects().isEmpty())
                        && epochsIn(own).equals(epochsIn(reference)),
                "Broker " + broker.id() + " is not in touch with the whole cluster.");
    }

    private static List<Long> epochsIn(MetadataImage view) {
        return view.liveBrokers().stream().map(BrokerRegistration::epoch).toList();
    }

    private static NewTopic newTopic(String name, int partitions, Map<String, String> settings) {
        return new NewTopic(name, OptionalInt.of(partitions), OptionalInt.empty(), Map.copyOf(settings));
    }

    private void create(NewTopic topic) throws InterruptedException {
        if (retry(() -> findTopic(topic.name())).isPresent()) {
            throw new IllegalArgumentException("Topic '%s' already exists.".formatted(topic.name()));
        }
        createIfAbsent(topic);
    }

    private TopicImage createIfAbsent(InternalTopic internal) throws InterruptedException {
        return createIfAbsent(NewTopic.withDefaults(internal.topicName()));
    }

    private TopicImage createIfAbsent(NewTopic topic) throws InterruptedException {
        return retry(() -> {
            if (findTopic(topic.name()).isEmpty()) {
                change((topics, reply) -> topics.create(topic, reply));
            }
            return findTopic(topic.name()).orElseThrow(() -> new NotYet("No broker knows " + topic.name() + "."));
        });
    }

    private Optional<TopicImage> findTopic(String name) throws NotYet {
        return inTouch().stream()
                .map(broker -> broker.partitions().view().topics().get(name))
                .filter(Objects::nonNull)
                .max(Comparator.comparingInt(topic -> topic.partitions().size()));
    }

    private boolean existsOnAny(PartitionName name) throws NotYet {
        return findTopic(name.topic())
                .filter(topic -> name.partition() >= 0
                        && name.partition() < topic.partitions().size())
                .isPresent();
    }

    /** Returns the partition's state if all agree on it, and its leader is in touch and has taken up its work. */
    private PartitionState agreedState(PartitionName name) throws NotYet, InterruptedException {
        if (!existsOnAny(name)) {
            throw new IllegalArgumentException(
                    "There is no partition %d of a topic '%s'.".formatted(name.partition(), name.topic()));
        }
        List<PartitionState> states = new ArrayList<>();
        for (Broker broker : inTouch()) {
            try {
                states.add(broker.partitions().view().partition(name));
            } catch (ApiException unknown) {
                throw new NotYet("Broker " + broker.id() + " has not heard of " + name + ".");
            }
        }
        PartitionState state = states.get(0);
        require(
                states.stream().allMatch(other -> other.version() == state.version()),
                "The brokers disagree on the state of " + name + ".");
        Broker leader = state.leader().stream()
                .mapToObj(id -> brokers.get(id - 1).inTouch())
                .flatMap(Optional::stream)
                .findFirst()
                .orElseThrow(() -> new NotYet(name + " has no leader that is up and in touch."));
        try {
            ClusterControl.<Boolean>answerTo(reply -> leader.partitions().ask(name, leading -> true, reply));
        } catch (ApiException notLeading) {
            throw new NotYet(String.valueOf(notLeading.getMessage()));
        }
        return state;
    }

    /** @throws ApiException if the controller refuses the change for good */
    private MetadataImage change(BiConsumer<TopicOperations, Reply<MetadataImage>> change)
            throws NotYet, InterruptedException {
        Broker controller = inTouch().stream()
                .filter(broker -> broker.partitions()
                        .view()
                        .controller()
                        .filter(registration -> registration.id() == broker.id())
                        .isPresent())
                .findFirst()
                .orElseThrow(() -> new NotYet("There is no controller."));
        try {
            return answerTo(reply -> change.accept(controller.topics(), reply));
        } catch (ApiException refused) {
            // A topic exists already if an earlier attempt, whose answer came too late, has created it.
            require(
                    !refused.isOutcomeUnknown()
                            && !Set.of(ErrorCode.NOT_CONTROLLER, ErrorCode.UNAVAILABLE, ErrorCode.TOPIC_ALREADY_EXISTS)
                                    .contains(refused.code()),
                    refused.getMessage());
            throw refused;
        }
    }

    private List<Broker> inTouch() throws NotYet {
        List<Broker> found =
                brokers.stream().flatMap(broker -> broker.inTouch().stream()).toList();
        require(!found.isEmpty(), "Every broker is down, paused or isolated.");
        return found;
    }

    private static <T> T answerTo(Consumer<Reply<T>> request) throws NotYet, InterruptedException {
        var answer = new CompletableFuture<T>();
        try {
            request.accept(Reply.of(answer::complete, answer::completeExceptionally));
            return answer.get(ANSWER_TIMEOUT_MS, TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            throw (ApiException) Objects.requireNonNull(e.getCause());
        } catch (TimeoutException | RejectedExecutionException e) {
            throw new NotYet("A broker does not answer: " + e);
        }
    }

    private static <T> T retry(Attempt<T> attempt) throws InterruptedException {
        long began = System.nanoTime();
        while (true) {
            try {
                return attempt.run();
            } catch (NotYet notYet) {
                if (System.nanoTime() - began > TIMEOUT.toNanos()) {
                    throw new IllegalStateException("Waited %d seconds for the cluster. %s"
                            .formatted(TIMEOUT.toSeconds(), notYet.getMessage()));
                }
                Await.pause(began);
            }
        }
    }

    private static void require(boolean condition, String otherwise) throws NotYet {
        if (!condition) {
            throw new NotYet(otherwise);
        }
    }
}
