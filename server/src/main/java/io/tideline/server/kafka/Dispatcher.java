package io.tideline.server.kafka;

import io.tideline.replication.loop.Loop;
import io.tideline.server.access.Access;
import io.tideline.server.access.RequestOrigin;
import io.tideline.server.broker.Session;
import io.tideline.server.door.Visitor;
import io.tideline.server.kafka.security.Sasl;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.wire.Api;
import io.tideline.server.kafka.wire.Call;
import io.tideline.server.kafka.wire.Service;
import io.tideline.server.memory.WaitingBatches;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Takes one connection's calls to their handlers, making each when it is first needed. Until it has logged in, there are none. */
final class Dispatcher implements Service {
    private final Shared shared;
    private final Visitor visitor;
    private final Loop loop;
    private final WaitingBatches batches;
    private final Sasl sasl;
    private final Map<Integer, Handler> handlers = new HashMap<>();

    Dispatcher(Shared shared, Visitor visitor, Loop loop, WaitingBatches batches) {
        this.batches = batches;
        this.shared = shared;
        this.visitor = visitor;
        this.loop = loop;
        this.sasl = new Sasl(visitor);
    }

    @Override
    public @Nullable Api find(int key) {
        return Apis.find(key);
    }

    @Override
    public boolean awaitsBareToken() {
        return sasl.awaitsBareToken();
    }

    /** Logging in changes the visitor, which belongs to the loop. */
    @Override
    public boolean mayLeaveLoop(Api api) {
        return !Sasl.serves(api) && visitor.access().isPresent();
    }

    @Override
    public void handle(Call call) {
        Handler handler = handlers.get(call.api().key());
        (handler == null ? handlerFor(call) : handler).handle(call);
    }

    @Override
    public void close() {
        handlers.values().forEach(Handler::close);
    }

    private Handler handlerFor(Call first) {
        Api api = first.api();
        if (Sasl.serves(api)) {
            return sasl;
        }
        Optional<Access> access = visitor.access();
        if (access.isPresent()) {
            Handler handler = newHandler(first, access.get());
            handlers.put(api.key(), handler);
            return handler;
        }
        if (api.key() == Api.API_VERSIONS_KEY) {
            return newHandler(first, visitor.door().authorizer().noAccess(visitor.host()));
        }
        return call -> call.disconnect("it sent %s before it had authenticated. Set security.protocol=%s in the client"
                .formatted(api.name(), visitor.door().protocol()));
    }

    private Handler newHandler(Call first, Access access) {
        var origin = new RequestOrigin(visitor.identity(), visitor.host(), first.clientId());
        Session session = shared.host().sessions().open(access, origin);
        return Apis.newHandler(
                first.api(), shared, new Client(session, visitor.door(), loop, batches, "/" + visitor.host()));
    }
}
