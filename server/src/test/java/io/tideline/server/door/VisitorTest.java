package io.tideline.server.door;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.DefaultChannelId;
import io.netty.channel.embedded.EmbeddedChannel;
import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessRules;
import io.tideline.model.Failure;
import io.tideline.security.Login;
import io.tideline.server.BrokerSettings;
import io.tideline.server.access.Authenticator;
import io.tideline.server.access.Authorizer;
import io.tideline.server.access.Identity;
import io.tideline.server.access.RefusalLog;
import io.tideline.v1.ErrorCode;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class VisitorTest {
    private static final Login ALICE = new Login("alice", "right");
    private static final AccessRules WITH_ALICE =
            new AccessRules(AccessChange.ofPassword(ALICE).put(), List.of());

    private final Queue<Runnable> checks = new ArrayDeque<>();
    private final EmbeddedChannel channel = new EmbeddedChannel();
    private AccessRules rules = WITH_ALICE;
    private final Door door = newDoor();
    private Visitor visitor;

    @BeforeEach
    void connectAsGrpcDoes() {
        channel.freezeTime();
        visitor = door.receive(channel);
        channel.pipeline().addLast(new ChannelOutboundHandlerAdapter() {
            @Override
            public void close(ChannelHandlerContext context, ChannelPromise promise) {
                // Waits for a stream that never ends.
            }
        });
    }

    @Test
    void endsTheConnectionOfADeletedUserWhateverItsProtocolWaitsFor() {
        visitor.logIn(ALICE);
        runChecks();
        door.dismissOutdated();
        pass(1);
        assertThat(channel.isOpen()).isTrue();

        rules = AccessRules.NONE;
        door.dismissOutdated();
        pass(1);
        assertThat(channel.isOpen()).isFalse();
    }

    @Test
    void endsTheConnectionOfAStrangerWhateverItsProtocolWaitsFor() {
        pass(Vestibule.MAX_SECONDS);
        assertThat(channel.isOpen()).isFalse();
    }

    @Test
    void callsWithTheSamePasswordShareOneCheck() {
        var verdicts = List.of(visitor.logIn(ALICE), visitor.logIn(ALICE));
        assertThat(checks).hasSize(1);

        runChecks();

        assertThat(verdicts)
                .allSatisfy(verdict -> assertThat(verdict)
                        .isCompletedWithValueMatching(who -> who.principal().equals("User:alice")));
        assertThat(visitor.access()).isPresent();
    }

    @Test
    void aStrangerGetsOneGuessEvenAtAPasswordThatIsRemembered() {
        var elsewhere = new EmbeddedChannel(DefaultChannelId.newInstance());
        door.receive(elsewhere).logIn(ALICE);
        runChecks();
        assertThat(door.authenticator().recognize(ALICE)).isPresent();

        var wrong = visitor.logIn(new Login("alice", "wrong"));
        assertThat(codeOf(visitor.logIn(ALICE))).isEqualTo(ErrorCode.UNAVAILABLE);
        runChecks();
        assertThat(codeOf(wrong)).isEqualTo(ErrorCode.AUTHENTICATION_FAILED);
        assertThat(codeOf(visitor.logIn(ALICE))).isEqualTo(ErrorCode.UNAVAILABLE);

        pass(1);
        assertThat(channel.isOpen()).isFalse();
    }

    @Test
    void aUserWhoGuessesAtAnotherMustPauseButIsStillServed() {
        visitor.logIn(ALICE);
        runChecks();
        visitor.logIn(new Login("admin", "first"));
        runChecks();

        assertThat(codeOf(visitor.logIn(new Login("admin", "second")))).isEqualTo(ErrorCode.UNAVAILABLE);
        assertThat(visitor.logIn(ALICE)).isCompleted();

        pass(1);
        visitor.logIn(new Login("admin", "second"));
        assertThat(checks).hasSize(1);
        assertThat(channel.isOpen()).isTrue();
    }

    private Door newDoor() {
        var policy = BrokerSettings.toSecurityPolicy(BrokerSettings.SET.parse(Map.of(
                "listeners", "GRPC://127.0.0.1:1",
                "security.protocol", "SASL_SSL",
                "ssl.keystore.location", "unread.pem",
                "inter.broker.secret", "sixteen characters",
                "zookeeper.password", "any")));
        var log = new RefusalLog();
        var keeper = new Door.Keeper(
                new Authenticator(policy, () -> rules, checks::add, log),
                new Authorizer(policy, () -> rules, log),
                log,
                new ConnectionQuotas(() -> Long.MAX_VALUE, Integer.MAX_VALUE, log));
        return new Door("GRPC", policy, keeper, Optional.empty());
    }

    private void runChecks() {
        while (!checks.isEmpty()) {
            checks.remove().run();
        }
        channel.runPendingTasks();
    }

    private void pass(long seconds) {
        channel.advanceTimeBy(seconds, TimeUnit.SECONDS);
        channel.runPendingTasks();
    }

    private static ErrorCode codeOf(CompletableFuture<Identity> verdict) {
        assertThat(verdict).isCompletedExceptionally();
        return verdict.handle((identity, refused) -> ((Failure) refused).code()).join();
    }
}
