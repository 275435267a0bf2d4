package io.tideline.server.topic;

import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.internal.AdminChange;
import io.tideline.internal.ForwardRequest;
import io.tideline.internal.ForwardResponse;
import io.tideline.loop.CoalescedTask;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.server.access.RequestContext;
import io.tideline.server.platform.Platform;
import io.tideline.v1.Error;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The sender of this broker's admin changes to the controller, wherever that is (compare KIP-590). A client's changes
 * travel together. They follow a change of controller until their time is up, and are answered once this broker's own
 * metadata shows the outcome. Any thread may call it, and its state belongs to one loop.
 */
public final class AdminForwarder {
    private static final int CAPACITY = 25_000;
    private static final int BYTES_PER_CALL = 1 << 20;
    private static final long RETRY_MS = 200;
    /** A broker that has lost ZooKeeper never sees the outcome, and answers with older metadata after this long. */
    private static final long CATCH_UP_MS = 2_000;
    /** The controller gives up this much sooner at most, so that its outcomes arrive in time. */
    private static final long RESPONSE_MS = 250;

    /** @param revision that of metadata which shows it */
    private record ControllerAnswer(@Nullable ApiException refusal, long revision) {}

    /** One sending of some changes. A response to any but a change's latest is ignored. */
    private static final class Attempt {
        final BrokerRegistration controller;

        Attempt(BrokerRegistration controller) {
            this.controller = controller;
        }
    }

    /** A change that is unsent while it has neither an attempt nor an answer. */
    private final class Pending {
        final RepeatableChange change;
        final RequestContext context;
        final Reply<MetadataImage> reply;
        final long deadlineMs;
        Loop.Timer timer;

        @Nullable
        Attempt attempt;

        @Nullable
        ControllerAnswer answer;

        Pending(AdminChange change, RequestContext context, Reply<MetadataImage> reply) {
            this.change = new RepeatableChange(change, view.get());
            this.context = context;
            this.reply = reply;
            this.deadlineMs = nowMs() + change.getTimeoutMs();
            this.timer = loop.schedule(change.getTimeoutMs(), () -> finish(this));
        }
    }

    private final int brokerId;
    private final String incarnation;
    private final Supplier<MetadataImage> view;
    private final AdminChangeExecutor local;
    private final Platform platform;
    private final Loop loop;
    private final CoalescedTask send;
    private final CoalescedTask review;
    private final Set<Pending> pending = new LinkedHashSet<>();
    private final Set<Pending> unsent = new LinkedHashSet<>();
    private boolean retrying;
    private long sequence;

    /** @param view this broker's metadata. It throws an {@link ApiException} until the broker has joined. */
    public AdminForwarder(
            int brokerId,
            String incarnation,
            Supplier<MetadataImage> view,
            AdminChangeExecutor local,
            Platform platform) {
        this.brokerId = brokerId;
        this.incarnation = incarnation;
        this.view = view;
        this.local = local;
        this.platform = platform;
        this.loop = platform.threads().loops().get(0);
        this.send = new CoalescedTask(loop, this::sendAll);
        this.review = new CoalescedTask(loop, this::reviewAll);
    }

    /** Call it after each change of this broker's metadata. */
    public void onView() {
        review.request();
    }

    void submit(AdminChange change, RequestContext context, Reply<MetadataImage> reply) {
        loop.execute(() -> reply.survives(() -> {
            if (pending.size() >= CAPACITY) {
                throw new ApiException(ErrorCode.UNAVAILABLE, CAPACITY + " changes are waiting already. Retry later.");
            }
            Pending added = new Pending(change, context, reply);
            pending.add(added);
            unsent.add(added);
            send.request();
        }));
    }

    private void sendAll() {
        MetadataImage now = view.get();
        BrokerRegistration controller = now.controller().orElse(null);
        if (controller == null) {
            return;
        }
        Map<RequestContext, List<Pending>> byClient = new LinkedHashMap<>();
        for (Pending each : List.copyOf(unsent)) {
            unsent.remove(each);
            if (controller.id() == brokerId) {
                executeHere(each, new Attempt(controller));
            } else if (now.level().isAtLeast(FeatureLevel.V2) || each.change.suitsLevelOne()) {
                byClient.computeIfAbsent(each.context, context -> new ArrayList<>())
                        .add(each);
            } else {
                each.answer = new ControllerAnswer(
                        new ApiException(
                                ErrorCode.NOT_CONTROLLER,
                                "Until every broker is upgraded, send this to the controller, broker " + controller.id()
                                        + "."),
                        0);
                finish(each);
            }
        }
        byClient.forEach((context, changes) -> {
            for (int from = 0; from < changes.size(); ) {
                from += forwardSome(changes.subList(from, changes.size()), context, new Attempt(controller), now);
            }
        });
    }

    private void executeHere(Pending each, Attempt attempt) {
        local.execute(
                begin(each, attempt),
                each.context,
                Reply.of(
                        after -> loop.execute(() -> onAnswer(each, attempt, new ControllerAnswer(null, 0))),
                        failure -> loop.execute(() -> onAnswer(each, attempt, new ControllerAnswer(failure, 0)))));
    }

    /** Sends as many of the changes as suit one call, and returns their number. */
    private int forwardSome(List<Pending> changes, RequestContext context, Attempt attempt, MetadataImage now) {
        var request = ForwardRequest.newBuilder()
                .setClusterId(now.clusterId())
                .setClient(context.describe())
                .setControllerEpoch(now.controllerNode().epoch())
                .setSender(incarnation)
                .setSequence(++sequence);
        List<Pending> sent = new ArrayList<>();
        long deadlineMs = 0;
        for (int bytes = 0; bytes < BYTES_PER_CALL && sent.size() < changes.size(); ) {
            Pending each = changes.get(sent.size());
            AdminChange change = begin(each, attempt);
            request.addChanges(change);
            sent.add(each);
            bytes += change.getSerializedSize();
            deadlineMs = Math.max(deadlineMs, change.getTimeoutMs() + RESPONSE_MS);
        }
        platform.network()
                .forward(
                        attempt.controller,
                        now.level(),
                        request.build(),
                        deadlineMs,
                        Reply.of(
                                response -> loop.execute(() -> onResponse(sent, attempt, response)),
                                failure -> loop.execute(() -> sent.forEach(each -> onOutcomeLost(each, attempt)))));
        return sent.size();
    }

    private AdminChange begin(Pending each, Attempt attempt) {
        each.attempt = attempt;
        long leftMs = Math.max(1, each.deadlineMs - nowMs());
        return each.change.nextAttempt(leftMs - Math.min(RESPONSE_MS, leftMs / 10), platform.random());
    }

    private void onResponse(List<Pending> sent, Attempt attempt, ForwardResponse response) {
        for (int i = 0; i < sent.size(); i++) {
            Error error = response.getErrors(i);
            ApiException refusal = error.equals(Error.getDefaultInstance()) ? null : new ApiException(error);
            onAnswer(sent.get(i), attempt, new ControllerAnswer(refusal, response.getRevision()));
        }
    }

    private void onAnswer(Pending each, Attempt attempt, ControllerAnswer answer) {
        ApiException refusal = answer.refusal();
        if (!attempt.equals(each.attempt)) {
            return;
        }
        if (refusal == null || refusal.code() != ErrorCode.NOT_CONTROLLER) {
            each.attempt = null;
            each.answer = answer;
            if (hasCaughtUp(each, answer)) {
                finish(each);
            } else {
                each.timer.cancel();
                each.timer = loop.schedule(
                        Math.min(CATCH_UP_MS, Math.max(0, each.deadlineMs - nowMs())), () -> finish(each));
            }
        } else if (refusal.isOutcomeUnknown()) {
            onOutcomeLost(each, attempt);
        } else {
            sendLater(each);
        }
    }

    private void onOutcomeLost(Pending each, Attempt attempt) {
        if (attempt.equals(each.attempt)) {
            each.change.onOutcomeLost();
            // At level 1 the controller chooses a topic's id, so nothing would show whether the change was made.
            if (view.get().level().isAtLeast(FeatureLevel.V2) && each.change.canBeRepeated()) {
                sendLater(each);
            } else {
                finish(each);
            }
        }
    }

    private void sendLater(Pending each) {
        each.attempt = null;
        unsent.add(each);
        if (!retrying) {
            retrying = true;
            loop.schedule(RETRY_MS, () -> {
                retrying = false;
                send.request();
            });
        }
    }

    /** Answers what the new metadata shows, and stops waiting for a broker that is no longer the controller. */
    private void reviewAll() {
        long controllerEpoch =
                view.get().controller().map(BrokerRegistration::epoch).orElse(-1L);
        for (Pending each : List.copyOf(pending)) {
            Attempt attempt = each.attempt;
            ControllerAnswer answer = each.answer;
            if (attempt != null && attempt.controller.epoch() != controllerEpoch) {
                onOutcomeLost(each, attempt);
            } else if (answer != null && hasCaughtUp(each, answer)) {
                finish(each);
            }
        }
        if (!unsent.isEmpty()) {
            send.request();
        }
    }

    private boolean hasCaughtUp(Pending each, ControllerAnswer answer) {
        MetadataImage now = view.get();
        return now.level().isAtLeast(FeatureLevel.V2)
                ? now.revision().value().number() >= answer.revision()
                : answer.refusal() != null || !each.change.createsTopicMissingFrom(now);
    }

    /** Gives the client the best that is known by now. */
    private void finish(Pending each) {
        MetadataImage now = view.get();
        ControllerAnswer answer = each.answer;
        ApiException refusal = answer == null ? null : answer.refusal();
        boolean mayBeMade = each.attempt != null || each.change.isInDoubt();
        pending.remove(each);
        unsent.remove(each);
        each.attempt = null;
        each.timer.cancel();
        boolean confirmed = answer != null && refusal == null && !each.change.mayHaveMissedItsTopic(now);
        if (confirmed || each.change.wasMadeEarlier(now)) {
            each.reply.ok(now);
        } else if (answer != null && refusal != null && (!mayBeMade || hasCaughtUp(each, answer))) {
            boolean gaveUp = refusal.code() == ErrorCode.TIMED_OUT || refusal.code() == ErrorCode.UNAVAILABLE;
            each.reply.fail(mayBeMade && gaveUp ? refusal.withOutcomeUnknown() : refusal);
        } else if (mayBeMade) {
            each.reply.fail(new ApiException(
                            ErrorCode.TIMED_OUT,
                            "The controller did not confirm the change in time. It may have been made.")
                    .withOutcomeUnknown());
        } else {
            each.reply.fail(new ApiException(
                    ErrorCode.TIMED_OUT, "No controller took the change in time. Check that ZooKeeper is up."));
        }
    }

    private long nowMs() {
        return TimeUnit.NANOSECONDS.toMillis(platform.nanoTime().getAsLong());
    }
}
