package io.tideline.sim;

import io.tideline.coordinator.group.GroupCoordinatorShard;
import io.tideline.coordinator.runtime.CoordinatorRuntime;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.server.routing.CoordinatorRouter;
import io.tideline.server.topic.InternalTopic;
import io.tideline.v1.ErrorCode;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The simulated network from a group's members to its coordinator. It loses and delays requests and answers, and it
 * leads to a deposed coordinator for as long as that one answers.
 */
final class GroupCalls {
    private static final Invariant ALL_ANSWERED = new Invariant("every parked request is answered, once");
    private static final Invariant NO_FAULT = new Invariant("no coordinator breaks down");
    private static final long PATIENCE_MS = 30_000;

    private static final class Parked {
        final String what;
        final SimBroker broker;
        final SimProcess process;
        final long sinceMs;

        Parked(String what, SimBroker broker, long sinceMs) {
            this.what = what;
            this.broker = broker;
            this.process = broker.process();
            this.sinceMs = sinceMs;
        }

        boolean diedWithItsBroker() {
            return !broker.isRunning() || broker.process() != process;
        }
    }

    private final SimCluster cluster;
    private final String group;
    private final SimPartition home;
    private final Loop wire;
    private final Set<Parked> parked = new LinkedHashSet<>();
    private long calmSinceMs = Long.MAX_VALUE;

    GroupCalls(SimCluster cluster, String group, int offsetsPartitions) {
        this.cluster = cluster;
        this.group = group;
        this.home = cluster.partition(
                InternalTopic.OFFSETS.topicName(), CoordinatorRouter.partitionOf(group, offsetsPartitions));
        this.wire = cluster.scheduler().newLane();
    }

    void calmDown() {
        calmSinceMs = cluster.nowMs();
    }

    boolean isCalm() {
        return calmSinceMs != Long.MAX_VALUE;
    }

    /**
     * Whether every request from the time of the faults has been answered. It is a violation if that takes too long.
     */
    boolean haveDrained() {
        parked.removeIf(Parked::diedWithItsBroker);
        for (Parked call : parked) {
            if (cluster.nowMs() - Math.max(call.sinceMs, calmSinceMs) > PATIENCE_MS) {
                throw ALL_ANSWERED.broken("%s has had %s since %d ms".formatted(call.broker, call.what, call.sinceMs));
            }
        }
        return parked.stream().allMatch(call -> call.sinceMs > calmSinceMs);
    }

    /** One member's connection. Replies run on its lane, so they wait while it is paused and are lost when it dies. */
    final class Connection {
        private final Loop lane;
        private SimBroker coordinator;

        Connection(Loop lane) {
            this.lane = lane;
        }

        /** @param onCommitted gets the answer as it leaves the broker, even if the caller never receives it */
        <T> void call(
                String what,
                long timeoutMs,
                CoordinatorRuntime.Operation<GroupCoordinatorShard, T> operation,
                Consumer<T> onCommitted,
                Reply<T> reply) {
            Outcome<T> heard = new Outcome<>();
            Runnable deliver = () -> {
                if (heard.succeeded()) {
                    reply.ok(heard.result());
                } else {
                    coordinator = null;
                    reply.fail(heard.failure());
                }
            };
            SimBroker broker = coordinator();
            Loop.Timer timeout = lane.schedule(broker.isRunning() ? timeoutMs : 50, () -> {
                heard.fail(new ApiException(ErrorCode.TIMED_OUT, "no answer"));
                deliver.run();
            });
            Consumer<Runnable> hear = note -> travel(lane, () -> {
                if (!heard.isDone()) {
                    timeout.cancel();
                    note.run();
                    deliver.run();
                }
            });
            travel(
                    wire,
                    () -> arrive(
                            what,
                            broker,
                            operation,
                            Reply.of(
                                    result -> {
                                        onCommitted.accept(result);
                                        hear.accept(() -> heard.ok(result));
                                    },
                                    failure -> hear.accept(() -> heard.fail(failure)))));
        }

        private SimBroker coordinator() {
            if (coordinator == null) {
                coordinator = cluster.pick(cluster.brokers());
                if (coordinator.isRunning() && coordinator.process().hasJoined()) {
                    coordinator
                            .view()
                            .partition(home.name())
                            .leader()
                            .ifPresent(id -> coordinator = cluster.broker(id));
                }
            }
            return coordinator;
        }
    }

    private <T> void arrive(
            String what,
            SimBroker broker,
            CoordinatorRuntime.Operation<GroupCoordinatorShard, T> operation,
            Reply<T> reply) {
        if (!broker.isRunning()) {
            return;
        }
        Parked call = new Parked(what, broker, cluster.nowMs());
        parked.add(call);
        call.process
                .firstLoop()
                .execute(() -> call.process
                        .broker()
                        .groups()
                        .submit(
                                group,
                                operation,
                                Reply.of(
                                        result -> settle(call, () -> reply.ok(result)),
                                        failure -> settle(call, () -> {
                                            if (failure.getMessage().matches("The coordinator of \\S+ failed.*")) {
                                                throw NO_FAULT.broken(failure.getMessage());
                                            }
                                            reply.fail(failure);
                                        }))));
    }

    private void settle(Parked call, Runnable answer) {
        if (!parked.remove(call) && !call.diedWithItsBroker()) {
            throw ALL_ANSWERED.broken(call.broker + " answered " + call.what + " twice");
        }
        answer.run();
    }

    private void travel(Loop to, Runnable arrival) {
        int fate = isCalm() ? -1 : cluster.random().nextInt(60);
        if (fate != 0) {
            to.schedule(cluster.random().nextInt(fate == 1 ? 5_000 : fate == 2 ? 300 : 3), arrival);
        }
    }
}
