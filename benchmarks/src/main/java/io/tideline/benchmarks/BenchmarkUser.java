package io.tideline.benchmarks;

import io.tideline.client.AclBinding;
import io.tideline.client.Admin;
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

    static Credentials createIn(LocalCluster cluster) {
        var login = new Credentials(NAME, UUID.randomUUID().toString());
        List<AclBinding> acls = Stream.of(AclBinding.Operation.READ, AclBinding.Operation.WRITE)
                .map(operation -> AclBinding.allow(
                                "User:" + NAME, operation, AclBinding.ResourceType.TOPIC, ScratchTopic.PREFIX)
                        .asPrefix())
                .toList();
        try (Admin admin = Admin.create(cluster.clientSettings(Map.of()))) {
            admin.setPassword(login.user(), login.password());
            admin.createAcls(acls);
        }
        return login;
    }
}
