package io.tideline.server.mirror.sync;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.access.Acl;
import io.tideline.server.mirror.source.SourceAcls;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class AclSyncTest {
    private static final List<String> TOPICS = List.of("billing", "orders-eu", "refunds");
    private static final Acl DENIAL =
            new Acl(AccessResource.topic("refunds"), false, "User:eve", "*", AccessOperation.ALL, true);
    private static final List<Acl> OF_TOPICS = List.of(
            DENIAL,
            allow(AccessResource.topic("orders"), true, AccessOperation.READ),
            allow(AccessResource.topic("*"), false, AccessOperation.DESCRIBE),
            allow(AccessResource.group("shop"), false, AccessOperation.READ),
            allow(AccessResource.CLUSTER, false, AccessOperation.IDEMPOTENT_WRITE));
    private static final List<Acl> OF_OTHERS = List.of(
            allow(AccessResource.topic("orders"), false, AccessOperation.READ),
            allow(AccessResource.topic("pay"), true, AccessOperation.READ),
            allow(AccessResource.CLUSTER, false, AccessOperation.ALTER));
    private static final Set<Acl> ALL = Sets.newHashSet(Iterables.concat(OF_TOPICS, OF_OTHERS));

    @Test
    void mirrorOfSomeTopicsCopiesOnlyWhatTheirClientsNeed() {
        assertThat(AclSync.wanted(new SourceAcls(true, ALL, List.of()), new TopicSelection(".*s.*"), TOPICS))
                .containsExactlyInAnyOrderElementsOf(OF_TOPICS);
    }

    @Test
    void mirrorOfAllTopicsCopiesAll() {
        assertThat(AclSync.wanted(new SourceAcls(true, ALL, List.of()), new TopicSelection(""), TOPICS))
                .containsExactlyInAnyOrderElementsOf(ALL);
    }

    @Test
    void nothingIsAllowedIfADenialWouldBeMissing() {
        var source = new SourceAcls(true, ALL, List.of(new SourceAcls.Unsupported("deny Group:interns", true)));
        assertThat(AclSync.wanted(source, new TopicSelection(""), TOPICS)).containsExactly(DENIAL);
    }

    private static Acl allow(AccessResource resource, boolean prefixed, AccessOperation operation) {
        return new Acl(resource, prefixed, "User:*", "*", operation, false);
    }
}
