package io.tideline.it.security;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.access.Acl;
import io.tideline.security.Credentials;
import io.tideline.security.ScramCredential;
import io.tideline.security.ScramMechanism;
import io.tideline.testing.CapturedLog;
import io.tideline.testing.Eventually;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What is taken from a user is taken from the streams and fetches that it has open. */
@Tag("full")
@ExtendWith(SharedGuardedBroker.class)
class RevocationTest {
    private static final int LONG_WAIT_MS = 60_000;

    /** Requests that stay on one stream or one connection, which no client could open again unnoticed. */
    private record Conversation(Runnable ask, Supplier<Answer> next) {
        Answer once() {
            ask.run();
            return next.get();
        }
    }

    private final GuardedBroker broker;
    private final Credentials user;
    private final Scene scene;
    private final List<Acl> rights;
    private final List<Line> lines = new ArrayList<>();

    RevocationTest(GuardedBroker broker) {
        this.broker = broker;
        this.user = broker.newUser();
        this.scene = new Scene(broker).populate();
        this.rights = Stream.of(AccessOperation.READ, AccessOperation.WRITE)
                .map(operation -> Right.topic(operation).allow(user.user(), scene))
                .toList();
        broker.change(AccessChange.ofAcls(rights, List.of()));
    }

    @AfterEach
    void hangUp() {
        lines.forEach(Line::close);
    }

    @ParameterizedTest
    @EnumSource(names = {"GRPC", "KAFKA"})
    void aRightGoesAndComesBackUnderOpenRequests(Protocol protocol) {
        Conversation writes = writes(protocol);
        writes.once().succeeded();
        Supplier<Answer> fetch = parkFetch(protocol);

        broker.change(AccessChange.ofAcls(List.of(), rights));
        String refused = protocol.unauthorized(AccessResource.Type.TOPIC);
        assertThat(writes.once().errors()).containsExactly(refused);
        scene.append();
        Answer fetched = fetch.get();
        assertThat(fetched.errors()).containsExactly(refused);
        assertThat(fetched.text()).doesNotContain(scene.fill("$value"));

        broker.change(AccessChange.ofAcls(rights, List.of()));
        writes.once().succeeded();
    }

    @ParameterizedTest
    @CsvSource({"GRPC, true", "GRPC, false", "KAFKA, true", "KAFKA, false"})
    void openRequestsEndWithTheirPassword(Protocol protocol, boolean userIsDeleted, CapturedLog log) {
        Conversation writes = writes(protocol);
        writes.once().succeeded();
        Supplier<Answer> fetch = parkFetch(protocol);

        broker.change(userIsDeleted ? deletion() : AccessChange.ofPassword(withNewPassword()));

        String broken = protocol == Protocol.GRPC ? "UNAVAILABLE" : Answer.DISCONNECTED;
        assertThat(fetch.get().errors()).containsExactly(broken);
        Eventually.check(() -> assertThat(writes.once().errors()).containsExactly(broken));
        log.awaitEntry("User:" + user.user() + " has been deleted, or has a new password");
    }

    @ParameterizedTest
    @EnumSource
    void aPasswordThatWorkedIsNotRemembered(Protocol protocol) {
        broker.letDescribeCluster(user.user());
        protocol.inspectCluster(broker, Caller.with(user)).succeeded();

        broker.change(AccessChange.ofPassword(withNewPassword()));
        assertThat(protocol.inspectCluster(broker, Caller.with(user)).errors())
                .containsExactly(protocol.unauthenticated());
        protocol.inspectCluster(broker, Caller.with(withNewPassword())).succeeded();

        broker.change(deletion());
        assertThat(protocol.inspectCluster(broker, Caller.with(withNewPassword()))
                        .errors())
                .containsExactly(protocol.unauthenticated());
    }

    private Credentials withNewPassword() {
        return new Credentials(user.user(), user.password() + "-new");
    }

    private AccessChange deletion() {
        return AccessChange.ofCredentials(
                List.of(),
                Stream.of(ScramMechanism.values())
                        .map(mechanism -> new ScramCredential.Key(user.user(), mechanism))
                        .toList());
    }

    private Conversation writes(Protocol protocol) {
        if (protocol == Protocol.GRPC) {
            GrpcLine.OpenCall stream = keep(broker.grpc(Caller.with(user))).open("Records/Produce");
            return new Conversation(() -> stream.send(scene.fill(GrpcRows.PRODUCE)), stream::next);
        }
        KafkaLine line = keep(broker.kafka(user));
        return new Conversation(() -> line.post("Produce", 13, scene.fill(KafkaRows.PRODUCE)), line::next);
    }

    /** At the end of the topic, which has two records by then. */
    private Supplier<Answer> parkFetch(Protocol protocol) {
        if (protocol == Protocol.GRPC) {
            GrpcLine.OpenCall stream = keep(broker.grpc(Caller.with(user))).open("Records/Fetch");
            // The second takes the place of the first, whose answer thus shows that it has arrived.
            for (int id = 1; id <= 2; id++) {
                stream.send(scene.fill("entries {id: %d topic: '$topic' offset: 2 max_bytes: 1000 max_wait_ms: %d}"
                        .formatted(id, LONG_WAIT_MS)));
            }
            assertThat(stream.next().succeeded().field("id")).isEqualTo("1");
            return stream::next;
        }
        KafkaLine line = keep(broker.kafka(user));
        // The second waits its turn in the broker, and begins as the first is answered.
        line.post("Fetch", 12, scene.fill(KafkaRows.fetch(2, 100)));
        line.post("Fetch", 12, scene.fill(KafkaRows.fetch(2, LONG_WAIT_MS)));
        line.next().succeeded();
        return line::next;
    }

    private <L extends Line> L keep(L line) {
        lines.add(line);
        return line;
    }
}
