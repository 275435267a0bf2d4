package io.tideline.benchmarks;

import io.tideline.client.internal.admin.ClusterAdmin;
import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessCodec;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.access.Acl;
import io.tideline.security.Credentials;
import io.tideline.testkit.local.LocalCluster;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** The benchmark's login, an ordinary user of a secure cluster. A super user would skip the ACLs, and so their cost. */
final class BenchmarkUser {
    private static final String NAME = "benchmark";

    private BenchmarkUser() {}

    static Credentials createIn(LocalCluster cluster) throws InterruptedException {
        var login = new Credentials(NAME, UUID.randomUUID().toString());
        var topics = new AccessResource(AccessResource.Type.TOPIC, ScratchTopic.PREFIX);
        List<Acl> acls = Stream.of(AccessOperation.READ, AccessOperation.WRITE)
                .map(operation -> new Acl(topics, true, Acl.USER + NAME, Acl.ANY, operation, false))
                .toList();
        try (var operator = new ClusterAdmin(cluster.clientSettings(Map.of()))) {
            operator.changeAccess(AccessCodec.encode(AccessChange.ofPassword(login)));
            operator.changeAccess(AccessCodec.encode(AccessChange.ofAcls(acls, List.of())));
        }
        return login;
    }
}
