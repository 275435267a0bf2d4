package io.tideline.server.broker;

import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.replication.Leader;
import io.tideline.replication.Replica;
import io.tideline.replication.Replicas;
import io.tideline.replication.loop.Reply;
import io.tideline.v1.ErrorCode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Takes a request to the partition that it names, or says why it cannot. Any thread may call it. */
public final class Partitions {
    private final int brokerId;
    private final Replicas replicas;
    private final Supplier<String> obstacle;
    private final List<Runnable> viewListeners = new CopyOnWriteArrayList<>();
    private volatile @Nullable ClusterView view;
    private volatile Map<TopicId, Topic> topicsById = Map.of();

    /** @param obstacle what keeps the broker from joining, or the empty string */
    Partitions(int brokerId, Replicas replicas, Supplier<String> obstacle) {
        this.obstacle = obstacle;
        this.brokerId = brokerId;
        this.replicas = replicas;
    }

    void onView(ClusterView next) {
        Map<TopicId, Topic> byId = new HashMap<>();
        next.topics().values().forEach(topic -> byId.put(topic.id(), topic));
        topicsById = byId;
        view = next;
        viewListeners.forEach(Runnable::run);
    }

    /** Runs {@code listener} after each change of {@link #view}, on a thread that it must not hold up. */
    public void onEachView(Runnable listener) {
        viewListeners.add(listener);
    }

    public Optional<Topic> topicWithId(TopicId id) {
        return Optional.ofNullable(topicsById.get(id));
    }

    public boolean hasView() {
        return view != null;
    }

    /** @throws Failure until the broker has joined */
    public ClusterView view() {
        ClusterView current = view;
        if (current == null) {
            throw new Failure(ErrorCode.UNAVAILABLE, (notJoined().getMessage() + " " + obstacle.get()).strip());
        }
        return current;
    }

    /** Computes an answer on the partition's loop. {@code question} may throw a {@link Failure}. */
    public <T> void ask(PartitionName name, Function<Leader, T> question, Reply<T> reply) {
        Reply<T> guarded = GuardedReply.of(reply);
        withLeader(name, guarded, leader -> guarded.ok(question.apply(leader)));
    }

    /**
     * Runs {@code action} on the partition's loop. It answers {@code reply} itself, or throws, which fails only the request.
     * Pass a {@link GuardedReply} if the answer can come in a later task.
     */
    public void withLeader(PartitionName name, Reply<?> reply, Consumer<Leader> action) {
        changeLog(name, reply, leader -> {
            try {
                action.accept(leader);
            } catch (RuntimeException e) {
                GuardedReply.of(reply).onThrown(e);
            }
        });
    }

    /** As {@link #withLeader}, but anything other than a {@link Failure} stops the replica, since the change may be half done. */
    void changeLog(PartitionName name, Reply<?> reply, Consumer<Leader> action) {
        Replica replica;
        try {
            replica = replica(name);
        } catch (Failure failure) {
            reply.fail(failure);
            return;
        }
        replica.loop().execute(() -> {
            try {
                action.accept(replica.leader());
            } catch (Failure failure) {
                GuardedReply.of(reply).onThrown(failure);
            }
        });
    }

    /** As {@link #changeLog}, for work that is the next leader's if this broker has ceased to lead. */
    void ifLeading(PartitionName name, Consumer<Leader> action) {
        changeLog(name, Reply.of(unused -> {}, notLeader -> {}), action);
    }

    /** @param offset absent for the high watermark */
    public void trim(PartitionName name, OptionalLong offset, Reply<Long> reply) {
        Reply<Long> guarded = GuardedReply.of(reply);
        changeLog(name, guarded, leader -> {
            InternalTopic.refuse(name.topic(), "trim it");
            leader.trims().trim(offset, guarded);
        });
    }

    int brokerId() {
        return brokerId;
    }

    /** @throws Failure if this broker has no replica of it in service */
    public Replica replica(PartitionName name) {
        Replica replica = replicas.find(name);
        if (replica == null) {
            throw Replica.notLeader(name, view().partition(name), brokerId);
        }
        return replica;
    }

    static Failure notJoined() {
        return new Failure(ErrorCode.UNAVAILABLE, "This broker is starting, and has not joined its cluster yet.");
    }
}
