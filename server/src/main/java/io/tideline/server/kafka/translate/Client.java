package io.tideline.server.kafka.translate;

import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.model.Address;
import io.tideline.model.Failure;
import io.tideline.replication.loop.Loop;
import io.tideline.server.broker.Session;
import io.tideline.server.door.Door;
import io.tideline.server.memory.WaitingBatches;
import java.util.Optional;
import org.apache.kafka.common.Uuid;

/**
 * The context that the handlers of one Kafka connection share.
 *
 * @param door the listener that the client connected to, which decides the broker addresses that it is given
 * @param host the client's address, as Kafka shows it
 */
public record Client(Session session, Door door, Loop loop, WaitingBatches batches, String host) {
    /** @throws Failure until the broker has joined its cluster */
    public ClusterView view() {
        return session.view();
    }

    /** The address at which this client reaches a broker, if the broker is live and has the same listener. */
    public Optional<Address> addressOf(int brokerId, ClusterView view) {
        return view.registration(brokerId)
                .filter(view::isAdmitted)
                .map(registration -> registration.listeners().get(door.listener()));
    }

    /**
     * Finds a topic by name or by id, for the APIs whose later versions use topic ids.
     *
     * @throws Failure unless the client may do this to the topic
     */
    public Optional<Topic> topic(String name, Uuid id, boolean byId, Operation purpose) {
        return byId
                ? topicWithId(id)
                        .filter(topic ->
                                session.findTopic(topic.name(), purpose).isPresent())
                : session.findTopic(name, purpose);
    }

    /** Authorizes a request as a whole, before any of its topics. Returns the error, or empty if it is allowed. */
    public Optional<Refusal> lackOf(Operation operation, Resource resource) {
        try {
            session.access().require(operation, resource);
            return Optional.empty();
        } catch (Failure refused) {
            return Optional.of(Refusal.ofCoordinator(refused));
        }
    }

    public Optional<Topic> topicWithId(Uuid id) {
        return session.topicWithId(TopicIds.fromKafka(id));
    }
}
