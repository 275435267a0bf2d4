package io.tideline.server.topic;

import com.google.common.cache.CacheBuilder;
import io.tideline.coordinator.access.AccessCodec;
import io.tideline.coordinator.cluster.controller.ElectLeaders;
import io.tideline.coordinator.cluster.image.DecommissionState;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.internal.AdminChange;
import io.tideline.internal.ChangeRequest;
import io.tideline.internal.ForwardRequest;
import io.tideline.internal.ForwardResponse;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.server.access.CallerRights;
import io.tideline.server.access.RequestContext;
import io.tideline.server.settings.SettingsCodec;
import io.tideline.v1.CreateTopicRequest;
import io.tideline.v1.Error;
import io.tideline.v1.ErrorCode;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The controller's end of an {@link AdminForwarder}. It checks no rights, since the sender has. Thread-safe. */
public final class AdminChangeExecutor {
    private static final int MAX_SENDERS = 10_000;

    private final TopicOperations topics;
    private final Supplier<MetadataImage> view;
    private final Map<String, Long> lastSequences = CacheBuilder.newBuilder()
            .maximumSize(MAX_SENDERS)
            .<String, Long>build()
            .asMap();

    /** @param view this broker's metadata. It throws an {@link ApiException} until the broker has joined. */
    public AdminChangeExecutor(TopicOperations topics, Supplier<MetadataImage> view) {
        this.topics = topics;
        this.view = view;
    }

    /**
     * Makes the changes together, and answers when each has its outcome. The lock keeps the controller's queue in the
     * order of a sender's sequences.
     */
    public synchronized void serve(ForwardRequest request, RequestContext sender, Consumer<ForwardResponse> answer) {
        Error[] errors = new Error[request.getChangesCount()];
        if (errors.length == 0 || !admit(request)) {
            Arrays.fill(
                    errors,
                    new ApiException(ErrorCode.NOT_CONTROLLER, "The request is late, or meant for another controller.")
                            .toProto());
            answer.accept(
                    ForwardResponse.newBuilder().addAllErrors(List.of(errors)).build());
            return;
        }
        RequestContext context = sender.relaying(request.getClient());
        AtomicInteger missing = new AtomicInteger(errors.length);
        for (int i = 0; i < errors.length; i++) {
            int index = i;
            Consumer<Error> done = error -> {
                errors[index] = error;
                if (missing.decrementAndGet() == 0) {
                    answer.accept(ForwardResponse.newBuilder()
                            .addAllErrors(List.of(errors))
                            .setRevision(view.get().revision().value().number())
                            .build());
                }
            };
            execute(
                    request.getChanges(i),
                    context,
                    Reply.of(
                            after -> done.accept(Error.getDefaultInstance()),
                            failure -> done.accept(failure.toProto())));
        }
    }

    void execute(AdminChange change, RequestContext context, Reply<MetadataImage> reply) {
        TopicOperations timed = topics.as(CallerRights.UNCHECKED, context).within(change.getTimeoutMs());
        reply.survives(() -> execute(change, change.getValidateOnly() ? timed.validateOnly() : timed, reply));
    }

    private static void execute(AdminChange change, TopicOperations target, Reply<MetadataImage> reply) {
        switch (change.getChangeCase()) {
            case CREATE ->
                target.create(
                        decode(change.getCreate()), idOf(change.getCreate().getTopicId()), reply);
            case GROW -> {
                ChangeRequest.GrowTopic grow = change.getGrow().getTopic();
                target.growTo(
                        grow.getTopic(),
                        grow.getPartitions(),
                        decode(change.getGrow().getChosenList()),
                        reply);
            }
            case ALTER ->
                target.alter(
                        change.getAlter().getName(),
                        change.getAlter().getSetMap(),
                        Set.copyOf(change.getAlter().getUnsetList()),
                        reply);
            case DELETE -> {
                AdminChange.Delete delete = change.getDelete();
                if (delete.getTopicId().isEmpty()) {
                    target.delete(delete.getTopic(), reply);
                } else {
                    target.delete(delete.getTopic(), idOf(delete.getTopicId()), reply);
                }
            }
            case ELECT ->
                target.elect(
                        change.getElect().getUnclean() ? ElectLeaders.Kind.UNCLEAN : ElectLeaders.Kind.PREFERRED,
                        change.getElect().getPartitionsList().stream()
                                .map(name -> new PartitionName(name.getTopic(), name.getPartition()))
                                .toList(),
                        reply);
            case MOVE -> {
                Map<PartitionName, List<Integer>> targets = new LinkedHashMap<>();
                change.getMove()
                        .getMovesList()
                        .forEach(move ->
                                targets.put(new PartitionName(move.getTopic(), move.getPartition()), move.getToList()));
                target.move(targets, OptionalLong.empty(), reply);
            }
            case RETIRE_BROKER ->
                target.withdraw(change.getRetireBroker(), Optional.of(DecommissionState.RETIRED), reply);
            case ACCESS -> target.changeAccess(AccessCodec.decode(change.getAccess()), reply);
            case SETTINGS -> target.alterSettings(SettingsCodec.decode(change.getSettings()), reply);
            case CHANGE_NOT_SET ->
                throw new ApiException(
                        ErrorCode.INVALID_REQUEST, "The request names no change that this broker knows.");
        }
    }

    private boolean admit(ForwardRequest request) {
        try {
            MetadataImage now = view.get();
            return now.clusterId().equals(request.getClusterId())
                    && now.controllerNode().epoch() == request.getControllerEpoch()
                    && lastSequences.merge(request.getSender(), request.getSequence(), Math::max)
                            == request.getSequence();
        } catch (ApiException notJoined) {
            return false;
        }
    }

    private static TopicOperations.NewTopic decode(AdminChange.Create create) {
        CreateTopicRequest topic = create.getTopic();
        return new TopicOperations.NewTopic(
                topic.getName(),
                topic.hasPartitions() ? OptionalInt.of(topic.getPartitions()) : OptionalInt.empty(),
                topic.hasReplicationFactor() ? OptionalInt.of(topic.getReplicationFactor()) : OptionalInt.empty(),
                decode(create.getChosenList()),
                topic.getSettingsMap());
    }

    private static List<List<Integer>> decode(List<AdminChange.Replicas> chosen) {
        return chosen.stream().map(AdminChange.Replicas::getBrokersList).toList();
    }

    private static TopicId idOf(String text) {
        try {
            return TopicId.parse(text);
        } catch (IllegalArgumentException e) {
            throw new ApiException(ErrorCode.INVALID_REQUEST, "'" + text + "' is not a topic id.");
        }
    }
}
