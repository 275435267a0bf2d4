package io.tideline.server.kafka.translate;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.loop.Loop;
import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.group.GroupOperations;
import io.tideline.server.memory.WaitingBatches;
import io.tideline.server.security.ListenerSecurity;
import io.tideline.server.topic.ControllerRelay;
import java.util.Optional;
import org.apache.kafka.common.Uuid;

/**
 * The context that the handlers of one Kafka connection share.
 *
 * @param security the listener that the client connected to, which decides the broker addresses that it is given
 * @param host the client's address, as Kafka shows it
 */
public record ConnectionContext(
        ClientSession session, ListenerSecurity security, Loop loop, WaitingBatches batches, String host) {
    /** @throws ApiException until the broker has joined its cluster */
    public MetadataImage view() {
        return session.view();
    }

    /** The address at which this client reaches a broker, if the broker is live and has the same listener. */
    public Optional<Address> addressOf(int brokerId, MetadataImage view) {
        return view.registration(brokerId)
                .filter(view::isAdmitted)
                .map(registration -> registration.listeners().get(security.listener()));
    }

    /**
     * Finds a topic by name or by id, for the APIs whose later versions use topic ids.
     *
     * @throws ApiException unless the client may do this to the topic
     */
    public Optional<TopicImage> topic(String name, Uuid id, boolean byId, AccessOperation purpose) {
        return byId
                ? topicWithId(id)
                        .filter(topic ->
                                session.findTopic(topic.name(), purpose).isPresent())
                : session.findTopic(name, purpose);
    }

    /** Authorizes a request as a whole, before any of its topics. Returns the error, or empty if it is allowed. */
    public Optional<ApiError> lackOf(AccessOperation operation, AccessResource resource) {
        try {
            require(operation, resource);
            return Optional.empty();
        } catch (ApiException refused) {
            return Optional.of(ApiError.ofCoordinator(refused));
        }
    }

    public GroupOperations groups() {
        return session.groups();
    }

    public ControllerRelay controller() {
        return session.controller();
    }

    /** @throws ApiException unless the client may do this to the resource */
    public void require(AccessOperation operation, AccessResource resource) {
        session.access().require(operation, resource);
    }

    public Optional<TopicImage> topicWithId(Uuid id) {
        return session.topicWithId(TopicIds.fromKafka(id));
    }
}
