package io.tideline.server.routing;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.replication.leader.Leader;
import io.tideline.replication.manager.Replica;
import io.tideline.replication.manager.ReplicaManager;
import io.tideline.server.topic.InternalTopic;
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

/** The router that takes a request to the partition that it names, or says why it cannot. Any thread may call it. */
public final class PartitionRouter {
    private final int brokerId;
    private final ReplicaManager replicas;
    private final Supplier<String> lastError;
    private final List<Runnable> viewListeners = new CopyOnWriteArrayList<>();
    private volatile @Nullable MetadataImage view;
    private volatile Map<TopicId, TopicImage> topicsById = Map.of();

    /** @param lastError what keeps the broker from joining, or the empty string */
    public PartitionRouter(int brokerId, ReplicaManager replicas, Supplier<String> lastError) {
        this.lastError = lastError;
        this.brokerId = brokerId;
        this.replicas = replicas;
    }

    public void onView(MetadataImage next) {
        Map<TopicId, TopicImage> byId = new HashMap<>();
        next.topics().values().forEach(topic -> byId.put(topic.id(), topic));
        topicsById = byId;
        view = next;
        viewListeners.forEach(Runnable::run);
    }

    /** Runs {@code listener} after each change of {@link #view}, on a thread that it must not hold up. */
    public void onEachView(Runnable listener) {
        viewListeners.add(listener);
    }

    public Optional<TopicImage> topicWithId(TopicId id) {
        return Optional.ofNullable(topicsById.get(id));
    }

    public boolean hasView() {
        return view != null;
    }

    /** @throws ApiException until the broker has joined */
    public MetadataImage view() {
        MetadataImage current = view;
        if (current == null) {
            throw new ApiException(ErrorCode.UNAVAILABLE, (notJoined().getMessage() + " " + lastError.get()).strip());
        }
        return current;
    }

    /** Computes an answer on the partition's loop. {@code question} may throw a {@link ApiException}. */
    public <T> void ask(PartitionName name, Function<Leader, T> question, Reply<T> reply) {
        Reply<T> guarded = GuardedReply.of(reply);
        withPartition(name, guarded, partition -> partition.ask(question, guarded));
    }

    /**
     * Runs {@code action} on the partition's loop. It answers {@code reply} itself, or throws, which fails only the request.
     * Pass a {@link GuardedReply} if the answer can come in a later task.
     */
    public void withLeader(PartitionName name, Reply<?> reply, Consumer<Leader> action) {
        withPartition(name, reply, partition -> partition.withLeader(reply, action));
    }

    /** As {@link #withLeader}, but anything other than a {@link ApiException} stops the replica, since the change may be half done. */
    public void changeLog(PartitionName name, Reply<?> reply, Consumer<Leader> action) {
        withPartition(name, reply, partition -> partition.changeLog(reply, action));
    }

    /** Runs {@code action} at once, or fails {@code reply} if this broker has no replica of the partition in service. */
    public void withPartition(PartitionName name, Reply<?> reply, Consumer<PartitionHandle> action) {
        PartitionHandle partition;
        try {
            partition = partition(name);
        } catch (ApiException failure) {
            reply.fail(failure);
            return;
        }
        action.accept(partition);
    }

    /** As {@link #changeLog}, but does nothing if this broker has ceased to lead, as the next leader does that work. */
    public void ifLeading(PartitionName name, Consumer<Leader> action) {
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

    public int brokerId() {
        return brokerId;
    }

    /** @throws ApiException if this broker has no replica of it in service */
    public Replica replica(PartitionName name) {
        Replica replica = replicas.find(name);
        if (replica == null) {
            throw Replica.notLeader(name, view().partition(name), brokerId);
        }
        return replica;
    }

    /** @throws ApiException as {@link #replica} does */
    public PartitionHandle partition(PartitionName name) {
        return new PartitionHandle(replica(name));
    }

    public static ApiException notJoined() {
        return new ApiException(ErrorCode.UNAVAILABLE, "This broker is starting, and has not joined its cluster yet.");
    }
}
