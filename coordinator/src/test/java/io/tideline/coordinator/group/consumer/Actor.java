package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.assign.Assignor;
import io.tideline.coordinator.group.assign.TopicIdPartition;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** A member that does at once what it is told, and says so in its next heartbeat. */
final class Actor {
    static final int REBALANCE_TIMEOUT_MS = 10_000;

    final String id;
    String instanceId;
    List<String> topics = List.of("orders");
    String pattern = "";
    Assignor assignor;
    int sessionTimeoutMs;
    int epoch;
    long serial;
    Set<TopicIdPartition> owned = Set.of();
    boolean isHeld;
    ApiException heldCallFailure;

    private final Stage stage;

    Actor(Stage stage, String id) {
        this.stage = stage;
        this.id = id;
    }

    /** As Kafka's clients do while nothing changes: it leaves out what it owns, and gets only changes. */
    boolean beatBriefly() {
        List<ConsumerGroupHeartbeat.Answer> news = new ArrayList<>();
        send(null, false, news::add);
        news.removeIf(answer -> !answer.mayHaveChanged());
        news.forEach(this::obey);
        return !news.isEmpty();
    }

    Actor beat() {
        send(false, this::obey);
        return this;
    }

    /** The answer is lost, or the member takes its time over it. */
    void beatAndIgnore() {
        send(false, answer -> {});
    }

    void await() {
        isHeld = true;
        send(true, answer -> {
            isHeld = false;
            obey(answer);
        });
    }

    void commit(int inEpoch, int partition) {
        stage.group.checkCommit(
                new MemberIdentity(id, instanceId, inEpoch, ++serial),
                List.of(new PartitionName("orders", partition)),
                false);
    }

    /** Stands for a request that is sent now, and that the network holds back. */
    Actor heldBack() {
        Actor echo = new Actor(stage, id);
        echo.epoch = epoch;
        echo.owned = owned;
        echo.serial = serial++;
        return echo;
    }

    List<Integer> partitions() {
        return owned.stream().map(TopicIdPartition::partition).toList();
    }

    private void obey(ConsumerGroupHeartbeat.Answer answer) {
        epoch = answer.epoch();
        owned = answer.assigned();
    }

    private void send(boolean mayWait, Consumer<ConsumerGroupHeartbeat.Answer> onAnswer) {
        send(owned, mayWait, onAnswer);
    }

    private void send(
            Set<TopicIdPartition> reported, boolean mayWait, Consumer<ConsumerGroupHeartbeat.Answer> onAnswer) {
        var update = new ConsumerGroupHeartbeat.Update(
                instanceId, null, "client", "/host", topics, pattern, REBALANCE_TIMEOUT_MS, assignor, sessionTimeoutMs);
        stage.group.heartbeat(
                new ConsumerGroupHeartbeat(id, epoch, ++serial, update, reported, mayWait),
                Reply.of(onAnswer, failure -> heldCallFailure = failure));
    }
}
