package io.tideline.replication.leader;

import io.tideline.internal.Position;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.replication.LocalPartition;
import io.tideline.replication.state.ControllerChannel;
import io.tideline.v1.ErrorCode;

/**
 * The proof, without a write, that no other broker has led since this leader epoch began, like Raft's ReadIndex. It
 * fences a deposed leader's answers. Each check has a number, which the followers echo. A successor would be one of
 * those in sync, and would have stopped following before it led.
 */
public final class LeadershipCheck {
    private final LocalPartition replica;
    private final IsrTracker isr;
    private final ControllerChannel controller;
    private final Runnable announce;
    private final OffsetWaiters untilAnswered;
    private boolean closed;
    private long number;
    private boolean askingStore;

    /** @param announce sends the latest number to the followers */
    LeadershipCheck(LocalPartition replica, IsrTracker isr, ControllerChannel controller, Runnable announce) {
        this.controller = controller;
        this.replica = replica;
        this.isr = isr;
        this.announce = announce;
        this.untilAnswered = new OffsetWaiters(replica.loop(), 0);
    }

    /** Answers with {@code result} if this was the partition's leader when it was called, else with {@code NOT_LEADER}. */
    public <T> void call(T result, long timeoutMs, Reply<T> reply) {
        if (!replica.state().hasEnoughInSync()) {
            reply.fail(inDoubt("too few replicas are in sync, and one of the others may have been elected"));
            return;
        }
        await(result, timeoutMs, reply);
        announce.run();
    }

    /** As {@link #call}, but asks ZooKeeper when too few are in sync. Not for produce or fetch, which never wait for it. */
    public <T> void callOrAskStore(T result, long timeoutMs, Reply<T> reply) {
        if (replica.state().hasEnoughInSync()) {
            call(result, timeoutMs, reply);
        } else {
            await(result, timeoutMs, reply);
            askStore();
        }
    }

    /** ZooKeeper's answer proves nothing for the checks that began after it was asked, so those ask again. */
    private void askStore() {
        if (askingStore) {
            return;
        }
        askingStore = true;
        long asked = number;
        controller.checkVersion(
                replica.topicId(),
                replica.name().partition(),
                replica.state().version(),
                isCurrent -> replica.loop().execute(() -> {
                    askingStore = false;
                    if (!isCurrent) {
                        untilAnswered.failAll(
                                inDoubt("too few replicas are in sync, and ZooKeeper does not confirm this one"));
                        return;
                    }
                    untilAnswered.advanceTo(asked);
                    if (number > asked && !closed) {
                        askStore();
                    }
                }));
    }

    private <T> void await(T result, long timeoutMs, Reply<T> reply) {
        untilAnswered.await(++number, timeoutMs, new OffsetWaiters.Waiter() {
            @Override
            public void onReached() {
                reply.ok(result);
            }

            @Override
            public void onTimeout() {
                onFailure(inDoubt("its followers did not all answer within " + timeoutMs + " ms"));
            }

            @Override
            public void onFailure(ApiException failure) {
                reply.fail(failure);
            }
        });
    }

    long number() {
        return number;
    }

    void onProgress() {
        if (number > 0 && replica.state().hasEnoughInSync()) {
            untilAnswered.advanceTo(isr.lowestInSync(number, Position::getRollCall));
        }
    }

    void close(ApiException notLeader) {
        closed = true;
        untilAnswered.failAll(notLeader);
    }

    private ApiException inDoubt(String reason) {
        return new ApiException(
                ErrorCode.NOT_LEADER, "%s may have a newer leader: %s. Retry.".formatted(replica, reason));
    }
}
