package io.tideline.server.kafka.group;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.loop.Reply;
import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.server.access.AuthorizationException;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.topic.InternalTopic;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.FindCoordinatorResponseData.Coordinator;
import org.apache.kafka.common.protocol.Errors;

/** Handles FindCoordinator, for groups and transactional ids. */
public record FindCoordinatorHandler(ConnectionContext client) implements ApiHandler {
    private static final int FIRST_WITH_MANY_KEYS = 4;
    private static final List<InternalTopic> BY_KEY_TYPE = List.of(InternalTopic.OFFSETS, InternalTopic.TRANSACTIONS);
    private static final int NONE = -1;

    @Override
    public void handle(KafkaRequest call) {
        FindCoordinatorRequestData request = call.read(FindCoordinatorRequestData::new);
        Consumer<Function<String, Coordinator>> answer =
                find -> call.resume(() -> call.answer(response(request, call.version(), find)));
        if (request.keyType() < 0 || request.keyType() >= BY_KEY_TYPE.size()) {
            answer.accept(
                    key -> noCoordinator(Errors.INVALID_REQUEST, "Only groups and transactions have coordinators."));
            return;
        }
        client.session()
                .findCoordinators(
                        BY_KEY_TYPE.get(request.keyType()),
                        call.version() >= FIRST_WITH_MANY_KEYS ? request.coordinatorKeys() : List.of(request.key()),
                        Reply.of(
                                homeOf -> answer.accept(key -> leaderFor(key, homeOf)),
                                failure -> answer.accept(key -> noCoordinator(failure))));
    }

    private static FindCoordinatorResponseData response(
            FindCoordinatorRequestData request, int version, Function<String, Coordinator> find) {
        if (version >= FIRST_WITH_MANY_KEYS) {
            return new FindCoordinatorResponseData()
                    .setCoordinators(request.coordinatorKeys().stream()
                            .map(key -> find.apply(key).setKey(key))
                            .toList());
        }
        Coordinator found = find.apply(request.key());
        return new FindCoordinatorResponseData()
                .setErrorCode(found.errorCode())
                .setErrorMessage(found.errorMessage())
                .setNodeId(found.nodeId())
                .setHost(found.host())
                .setPort(found.port());
    }

    private Coordinator leaderFor(String key, Function<String, PartitionName> homeOf) {
        PartitionName home;
        try {
            home = homeOf.apply(key);
        } catch (AuthorizationException denial) {
            return noCoordinator(denial);
        }
        MetadataImage view = client.view();
        int leader = view.partition(home).leader().orElse(NONE);
        Optional<Address> address = client.addressOf(leader, view);
        if (address.isEmpty()) {
            return noCoordinator(Errors.COORDINATOR_NOT_AVAILABLE, home + " has no leader. Retry.");
        }
        return new Coordinator()
                .setNodeId(leader)
                .setHost(address.get().host())
                .setPort(address.get().port());
    }

    private static Coordinator noCoordinator(ApiException failure) {
        return noCoordinator(
                failure instanceof AuthorizationException
                        ? ApiError.of(failure).error()
                        : Errors.COORDINATOR_NOT_AVAILABLE,
                failure.getMessage());
    }

    private static Coordinator noCoordinator(Errors error, String reason) {
        return new Coordinator()
                .setErrorCode(error.code())
                .setErrorMessage(reason)
                .setNodeId(NONE)
                .setPort(NONE);
    }
}
