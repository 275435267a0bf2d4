package io.tideline.benchmarks;

import io.tideline.client.internal.admin.Operator;
import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessCodec;
import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;
import io.tideline.security.Login;
import io.tideline.testkit.TidelineCluster;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** An ordinary user of a secure cluster. A super user would skip the ACLs, and so their cost. */
final class BenchmarkUser {
    private static final String NAME = "benchmark";

    private BenchmarkUser() {}

    static Login createIn(TidelineCluster cluster) throws InterruptedException {
        var login = new Login(NAME, UUID.randomUUID().toString());
        var topics = new Resource(Resource.Type.TOPIC, ScratchTopic.PREFIX);
        List<Acl> acls = Stream.of(Operation.READ, Operation.WRITE)
                .map(operation -> new Acl(topics, true, Acl.USER + NAME, Acl.ANY, operation, false))
                .toList();
        try (var operator = new Operator(cluster.clientSettings(Map.of()))) {
            operator.changeAccess(AccessCodec.encode(AccessChange.ofPassword(login)));
            operator.changeAccess(AccessCodec.encode(AccessChange.ofAcls(acls, List.of())));
        }
        return login;
    }
}
