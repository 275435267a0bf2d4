package io.tideline.server.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.Attributes;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.tideline.model.Failure;
import io.tideline.security.Login;
import io.tideline.server.access.Identity;
import io.tideline.server.access.RequestOrigin;
import io.tideline.server.broker.Session;
import io.tideline.server.broker.Sessions;
import io.tideline.server.door.Door;
import io.tideline.server.door.Visitor;
import io.tideline.server.memory.ConnectionMemory;
import io.tideline.v1.ErrorCode;
import io.tideline.wire.Dialer;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Finds out who makes each call before its service hears of it. */
final class Gatekeeper implements ServerInterceptor {
    private record Admitted(Session session, String host, ConnectionMemory memory) {}

    private static final Context.Key<Admitted> CALLER = Context.key("caller");

    private final Door door;
    private final Sessions sessions;
    private final boolean brokersOnly;

    private Gatekeeper(Door door, Sessions sessions, boolean brokersOnly) {
        this.door = door;
        this.sessions = sessions;
        this.brokersOnly = brokersOnly;
    }

    static Gatekeeper forClients(Door door, Sessions sessions) {
        return new Gatekeeper(door, sessions, false);
    }

    /** No right and no super user gets past it. */
    static Gatekeeper forBrokers(Door door, Sessions sessions) {
        return new Gatekeeper(door, sessions, true);
    }

    /** The caller's. Only while a service's method runs. */
    static Session session() {
        return CALLER.get().session();
    }

    /** Where the caller connects from. Only while a service's method runs. */
    static String host() {
        return CALLER.get().host();
    }

    /** What the caller's connection holds. Only while a service's method runs. */
    static ConnectionMemory memory() {
        return CALLER.get().memory();
    }

    @Override
    public <I, O> ServerCall.Listener<I> interceptCall(
            ServerCall<I, O> call, Metadata headers, ServerCallHandler<I, O> next) {
        Attributes ends = call.getAttributes();
        Optional<Visitor> visitor =
                door.visitorAt(ends.get(Grpc.TRANSPORT_ATTR_LOCAL_ADDR), ends.get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR));
        return visitor.isEmpty()
                ? refuse(call, Status.UNAVAILABLE.withDescription("The connection is closing."))
                : new Entrance<>(visitor.get(), call, headers, next).begin();
    }

    private static <I> ServerCall.Listener<I> refuse(ServerCall<I, ?> call, Status status) {
        call.close(status, new Metadata());
        return new ServerCall.Listener<>() {};
    }

    private final class Entrance<I, O> {
        private final Visitor visitor;
        private final ServerCall<I, O> call;
        private final Metadata headers;
        private final ServerCallHandler<I, O> next;
        private final Context context = Context.current();

        Entrance(Visitor visitor, ServerCall<I, O> call, Metadata headers, ServerCallHandler<I, O> next) {
            this.visitor = visitor;
            this.call = call;
            this.headers = headers;
            this.next = next;
        }

        ServerCall.Listener<I> begin() {
            CompletableFuture<Identity> verdict;
            try {
                verdict = identify();
            } catch (Failure refused) {
                visitor.turnAway();
                return turnAway(refused);
            }
            if (verdict.isDone() && !verdict.isCompletedExceptionally()) {
                return enter(verdict.getNow(null));
            }
            LateListener<I> listener = new LateListener<>(call);
            verdict.whenComplete((identity, refused) ->
                    listener.start(() -> refused == null ? enter(identity) : turnAway((Failure) refused)));
            return listener;
        }

        private CompletableFuture<Identity> identify() {
            String header = door.isEnforced() ? headers.get(Dialer.AUTHORIZATION) : null;
            if (header == null) {
                return CompletableFuture.completedFuture(door.withoutPassword(visitor.certified(), visitor.host()));
            }
            Login login = door.loginIn(header, visitor.host());
            return login.user().equals(Login.BROKER)
                    ? CompletableFuture.completedFuture(door.authenticator().checkBroker(login, visitor.host()))
                    : visitor.logIn(login);
        }

        private ServerCall.Listener<I> enter(Identity identity) {
            visitor.admit(identity);
            if (brokersOnly && door.isEnforced() && !identity.isBroker()) {
                String why =
                        "only brokers may call " + call.getMethodDescriptor().getFullMethodName();
                door.log().refused(identity.principal() + " at " + visitor.host(), why);
                return refuse(call, Status.PERMISSION_DENIED.withDescription(why));
            }
            GrpcConnection connection = GrpcConnection.of(visitor);
            if (brokersOnly || identity.isBroker()) {
                connection.onBrokerCall();
                visitor.onBrokerCall();
            }
            Session session = sessions.open(door.authorizer().accessOf(identity, visitor.host()), originOf(identity));
            return Contexts.interceptCall(
                    context.withValue(CALLER, new Admitted(session, visitor.host(), connection.memory())),
                    call,
                    headers,
                    next);
        }

        /** Where callers are authenticated, only a broker may say that it acts for someone else. */
        private RequestOrigin originOf(Identity identity) {
            var sender = new RequestOrigin(identity, visitor.host(), "");
            byte[] client =
                    identity.isBroker() || !door.isEnforced() ? headers.get(ControllerClient.ON_BEHALF_OF) : null;
            return client == null ? sender : sender.relaying(new String(client, UTF_8));
        }

        private ServerCall.Listener<I> turnAway(Failure refused) {
            Status status = refused.code() == ErrorCode.UNAVAILABLE ? Status.UNAVAILABLE : Status.UNAUTHENTICATED;
            return refuse(call, status.withDescription(refused.getMessage()));
        }
    }
}
