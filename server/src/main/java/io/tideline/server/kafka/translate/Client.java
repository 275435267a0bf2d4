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
import java.util.Optional;
import org.apache.kafka.common.Uuid;

/**
 * One connection's side of the broker.
 *
 * @param door the listener that it came through, which decides the addresses that it is told
 * @param host where it connects from, as Kafka shows it
 */
public record Client(Session session, Door door, Loop loop, String host) {
    /** @throws Failure until the broker has joined its cluster */
    public ClusterView view() {
        return session.view();
    }

    /** Where this client reaches a broker, if that is live and has the listener. */
    public Optional<Address> addressOf(int brokerId, ClusterView view) {
        return view.registration(brokerId)
                .filter(view::isAdmitted)
                .map(registration -> registration.listeners().get(door.listener()));
    }

    /**
     * For the APIs whose later versions name topics by id.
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

    /** For a request that Kafka refuses as a whole before it looks at any of its topics. Empty if the client has the right. */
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
