package io.tideline.server.mirror.sync;

import com.google.common.collect.Lists;
import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.cluster.controller.ChangeAccess;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.MirrorDefinition;
import io.tideline.server.mirror.source.SourceAcls;
import io.tideline.server.mirror.source.SourceCluster;
import java.util.Collection;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The copying of a source's ACLs. One that it has copied is removed again once the source no longer has it. */
public final class AclSync {
    private static final Logger LOG = LoggerFactory.getLogger(AclSync.class);
    private static final int ACLS_PER_CHANGE = 1_000;

    private final String mirror;
    /** The name alone could be a later mirror's, of another source. */
    private final Optional<String> origin;

    private final TopicSelection selection;
    private final SourceCluster source;
    private final MirrorTarget target;
    private List<SourceAcls.Unsupported> unsupported = List.of();

    AclSync(MirrorDefinition mirror, TopicSelection selection, SourceCluster source, MirrorTarget target) {
        this.mirror = mirror.name();
        this.origin = Optional.of(mirror.name() + "@" + mirror.sourceClusterId());
        this.selection = selection;
        this.source = source;
        this.target = target;
    }

    /**
     * The ACLs that the clients of these topics need. Only a mirror of all topics takes over who may run the cluster. If
     * a denial cannot be stated here, nothing is allowed, since the rest would allow more than the source does.
     */
    public static List<Acl> wanted(SourceAcls source, TopicSelection selection, Collection<String> topics) {
        boolean denialsOnly = source.unsupported().stream().anyMatch(SourceAcls.Unsupported::deny);
        var names = new TreeSet<>(topics);
        return source.acls().stream()
                .filter(acl -> acl.deny() || !denialsOnly)
                .filter(acl -> selection.isAll()
                        || switch (acl.resource().type()) {
                            case TOPIC -> coversAny(acl, names);
                            case GROUP, TRANSACTIONAL_ID -> true;
                            case CLUSTER -> acl.operation() == AccessOperation.IDEMPOTENT_WRITE;
                        })
                .toList();
    }

    public static boolean coversAny(Acl acl, NavigableSet<String> names) {
        return !names.isEmpty()
                && (acl.coversName(names.first())
                        || acl.coversName(Objects.requireNonNullElse(
                                names.ceiling(acl.resource().name()), names.first())));
    }

    /** Where ACLs are not checked none is stored, so that nobody takes a stored one for protection. */
    CompletableFuture<?> copy() {
        return target.config().checksAcls()
                ? target.futures().call(source::acls).thenCompose(this::apply)
                : LoopFutures.done();
    }

    private CompletableFuture<?> apply(SourceAcls acls) {
        MetadataImage view = target.view();
        if (!acls.enforced() || view.mirror(mirror).promoted()) {
            return LoopFutures.done();
        }
        if (!acls.unsupported().equals(unsupported)) {
            unsupported = acls.unsupported();
            unsupported.stream()
                    .filter(SourceAcls.Unsupported::deny)
                    .findFirst()
                    .ifPresent(denial -> LOG.warn(
                            "Mirror '{}' copies no more ACLs that allow, because this one cannot be stated here: {}",
                            mirror,
                            denial.description()));
        }
        var copying = new TreeSet<String>();
        var promoted = new TreeSet<String>();
        view.topicsOf(mirror).forEach(topic -> (topic.isCopying() ? copying : promoted).add(topic.name()));
        Set<Acl> stored = view.access().acls();
        List<Acl> add = wanted(acls, selection, copying).stream()
                .filter(acl -> !stored.contains(acl))
                .filter(acl -> !isOfTopics(acl)
                        || acl.prefixed()
                        || !promoted.contains(acl.resource().name()))
                .toList();
        // Clients that have moved keep their rights when the source is tidied up, and any group may be theirs.
        List<Acl> remove = stored.stream()
                .filter(acl -> view.access().originOf(acl).equals(origin)
                        && !acls.acls().contains(acl))
                .filter(acl -> promoted.isEmpty() || (isOfTopics(acl) && !coversAny(acl, promoted)))
                .toList();
        // In this order, no step on the way allows more than both ends do.
        return change(add, true, AclSync::adding)
                .thenCompose(done -> change(remove, false, AclSync::removing))
                .thenCompose(done -> change(add, false, AclSync::adding))
                .thenCompose(done -> change(remove, true, AclSync::removing));
    }

    private CompletableFuture<?> change(List<Acl> acls, boolean denials, Function<List<Acl>, AccessChange> change) {
        CompletableFuture<?> previous = LoopFutures.done();
        for (List<Acl> some : Lists.partition(
                acls.stream().filter(acl -> acl.deny() == denials).toList(), ACLS_PER_CHANGE)) {
            previous = previous.thenCompose(done -> target.submit(() -> new ChangeAccess(change.apply(some), origin)));
        }
        return previous;
    }

    private static boolean isOfTopics(Acl acl) {
        return acl.resource().type() == AccessResource.Type.TOPIC;
    }

    private static AccessChange adding(List<Acl> acls) {
        return AccessChange.ofAcls(acls, List.of());
    }

    private static AccessChange removing(List<Acl> acls) {
        return AccessChange.ofAcls(List.of(), acls);
    }
}
