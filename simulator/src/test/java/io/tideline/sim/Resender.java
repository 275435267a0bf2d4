package io.tideline.sim;

import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.v1.ErrorCode;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * The sender of a client's requests, a step at a time. It resends freely, to any supposed leader, so brokers see late
 * copies.
 */
final class Resender {
    private static final int RESEND_MS = 150;

    private final SimCluster cluster;
    private final Loop lane;
    private int step;

    Resender(SimCluster cluster, Loop lane) {
        this.cluster = cluster;
        this.lane = lane;
    }

    /** Earlier requests are no longer resent, and their answers are ignored. */
    void nextStep() {
        step++;
    }

    /** Runs the action after the delay, unless the step is over by then. */
    void later(long delayMs, Runnable action) {
        later(step, delayMs, action);
    }

    /** Sends the request again and again, until it succeeds or the step is over. */
    <T> void send(
            SimPartition partition,
            BiConsumer<SimBroker, Reply<T>> request,
            Consumer<T> onSuccess,
            Consumer<ErrorCode> onFailure) {
        int inStep = step;
        boolean[] done = {false};
        Reply<T> reply = Reply.of(
                result -> later(inStep, 0, () -> {
                    if (!done[0]) {
                        done[0] = true;
                        onSuccess.accept(result);
                    }
                }),
                failure -> later(inStep, 0, () -> onFailure.accept(failure.code())));
        new Runnable() {
            @Override
            public void run() {
                if (!done[0]) {
                    partition.supposedLeader().ifPresent(leader -> request.accept(leader, reply));
                    later(inStep, 1 + cluster.random().nextInt(2 * RESEND_MS), this);
                }
            }
        }.run();
    }

    private void later(int inStep, long delayMs, Runnable action) {
        lane.schedule(delayMs, () -> {
            if (step == inStep) {
                action.run();
            }
        });
    }
}
