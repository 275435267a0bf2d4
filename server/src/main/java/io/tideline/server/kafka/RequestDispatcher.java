package io.tideline.server.kafka;

import io.tideline.loop.Loop;
import io.tideline.server.access.CallerRights;
import io.tideline.server.access.RequestContext;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.kafka.security.SaslAuthenticator;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.ApiSpec;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.kafka.wire.RequestService;
import io.tideline.server.memory.WaitingBatches;
import io.tideline.server.security.ConnectionAuthState;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The router of one connection's requests to their handlers, which it creates on first use after authentication. */
final class RequestDispatcher implements RequestService {
    private final HandlerContext handlerContext;
    private final ConnectionAuthState authState;
    private final Loop loop;
    private final WaitingBatches batches;
    private final SaslAuthenticator sasl;
    private final Map<Integer, ApiHandler> handlers = new HashMap<>();

    RequestDispatcher(HandlerContext handlerContext, ConnectionAuthState authState, Loop loop, WaitingBatches batches) {
        this.batches = batches;
        this.handlerContext = handlerContext;
        this.authState = authState;
        this.loop = loop;
        this.sasl = new SaslAuthenticator(authState);
    }

    @Override
    public @Nullable ApiSpec find(int key) {
        return KafkaApis.find(key);
    }

    @Override
    public boolean awaitsBareToken() {
        return sasl.awaitsBareToken();
    }

    /** SASL changes the {@link ConnectionAuthState}, which only the loop may touch. */
    @Override
    public boolean mayLeaveLoop(ApiSpec api) {
        return !SaslAuthenticator.serves(api) && authState.access().isPresent();
    }

    @Override
    public void handle(KafkaRequest call) {
        ApiHandler handler = handlers.get(call.api().key());
        (handler == null ? handlerFor(call) : handler).handle(call);
    }

    @Override
    public void close() {
        handlers.values().forEach(ApiHandler::close);
    }

    private ApiHandler handlerFor(KafkaRequest first) {
        ApiSpec api = first.api();
        if (SaslAuthenticator.serves(api)) {
            return sasl;
        }
        Optional<CallerRights> access = authState.access();
        if (access.isPresent()) {
            ApiHandler handler = newHandler(first, access.get());
            handlers.put(api.key(), handler);
            return handler;
        }
        if (api.key() == ApiSpec.API_VERSIONS_KEY) {
            return newHandler(first, authState.security().authorizer().noAccess(authState.host()));
        }
        return call -> call.disconnect("it sent %s before it had authenticated. Set security.protocol=%s in the client"
                .formatted(api.name(), authState.security().protocol()));
    }

    private ApiHandler newHandler(KafkaRequest first, CallerRights access) {
        var context = new RequestContext(
                authState.identity(), authState.host(), first.clientId(), RequestContext.Listener.KAFKA);
        ClientSession session = handlerContext.host().sessions().open(access, context);
        return KafkaApis.newHandler(
                first.api(),
                handlerContext,
                new ConnectionContext(session, authState.security(), loop, batches, "/" + authState.host()));
    }
}
