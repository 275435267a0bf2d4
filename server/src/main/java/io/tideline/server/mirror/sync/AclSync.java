package io.tideline.server.mirror.sync;

import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.cluster.controller.ChangeAccess;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.MirrorDefinition;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.server.access.LogText;
import io.tideline.server.mirror.source.SourceAcls;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceMetadata;
import java.util.Collection;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The copying of a source's ACLs. One that it has copied is removed again once the source no longer has it. */
public final class AclSync {
    private static final int ACLS_PER_CHANGE = 1_000;
    private static final int MAX_QUOTED_LENGTH = 1_000;

    private final String mirror;
    /** The name alone could be a later mirror's, of another source. */
    private final Optional<String> origin;

    private final TopicSelection selection;
    private final SourceCluster source;
    private final MirrorTarget target;
    private Optional<SourceAcls.Unsupported> unsupportedDenial = Optional.empty();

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

    /**
     * Where ACLs are not checked none is stored, so that nobody takes a stored one for protection.
     *
     * @param coming the topics whose copies are about to be created
     */
    CompletableFuture<?> copy(Set<String> coming) {
        if (!target.config().checksAcls()) {
            return LoopFutures.done();
        }
        // The topics are read last, so that one that was deleted before its ACLs is seen to be gone.
        return target.futures()
                .call(source::acls)
                .thenCompose(acls ->
                        target.futures().call(source::metadata).thenCompose(metadata -> apply(acls, metadata, coming)));
    }

    /** Why no ACL that allows is being copied, if that is so. It exposes nothing, so it holds up no topic and no promotion. */
    Optional<String> problem() {
        return unsupportedDenial.map(denial ->
                "No ACL that allows is being copied, because this denial of the source cannot be stated here: %s. Replace it at the source, or create the rights here yourself."
                        .formatted(LogText.oneLine(denial.description(), MAX_QUOTED_LENGTH)));
    }

    private CompletableFuture<?> apply(SourceAcls acls, SourceMetadata metadata, Set<String> coming) {
        MetadataImage view = target.view();
        unsupportedDenial =
                acls.unsupported().stream().filter(SourceAcls.Unsupported::deny).findFirst();
        if (!acls.enforced() || view.mirror(mirror).promoted()) {
            return LoopFutures.done();
        }
        var copying = new TreeSet<>(coming);
        var promoted = new TreeSet<String>();
        var deleted = new TreeSet<String>();
        for (TopicImage topic : view.topicsOf(mirror)) {
            (topic.isCopying() ? copying : promoted).add(topic.name());
            SourceMetadata.Topic original = metadata.topics().get(topic.name());
            if (original == null
                    || !original.id().equals(topic.mirror().orElseThrow().sourceTopicId())) {
                deleted.add(topic.name());
            }
        }
        List<Acl> add = toAdd(acls, view.access().acls(), copying, promoted);
        List<Acl> revoked = view.access().acls().stream()
                .filter(acl -> view.access().originOf(acl).equals(origin)
                        && !acls.acls().contains(acl))
                .toList();
        List<Acl> remove = toRemove(revoked, copying, promoted, deleted);
        // In this order, no step on the way allows more than both ends do.
        return change(add, true, AclSync::adding)
                .thenCompose(done -> change(remove, false, AclSync::removing))
                .thenCompose(done -> change(add, false, AclSync::adding))
                .thenCompose(done -> change(remove, true, AclSync::removing));
    }

    /** A promoted topic takes no more ACLs of its own, nor a wider right that the source limits with one of those. */
    private List<Acl> toAdd(
            SourceAcls acls, Set<Acl> stored, NavigableSet<String> copying, NavigableSet<String> promoted) {
        List<Acl> missing = wanted(acls, selection, copying).stream()
                .filter(acl -> !stored.contains(acl))
                .filter(acl -> !isOfTopics(acl)
                        || acl.prefixed()
                        || !promoted.contains(acl.resource().name()))
                .toList();
        Set<Acl> comingHere = Sets.union(stored, Set.copyOf(missing));
        NavigableSet<String> unguarded =
                coveredBy(acls.acls().stream().filter(acl -> acl.deny() && !comingHere.contains(acl)), promoted);
        return missing.stream()
                .filter(acl -> acl.deny() || !isOfTopics(acl) || !coversAny(acl, unguarded))
                .toList();
    }

    /**
     * Clients that have moved keep their rights when the source is tidied up, and any group may be theirs. A denial stays
     * where such a right would take its place, and on a copy that has outlived its topic.
     */
    private static List<Acl> toRemove(
            List<Acl> revoked, NavigableSet<String> copying, NavigableSet<String> promoted, Set<String> deleted) {
        Predicate<Acl> kept = acl -> !promoted.isEmpty() && (!isOfTopics(acl) || coversAny(acl, promoted));
        NavigableSet<String> guarded = coveredBy(revoked.stream().filter(kept).filter(acl -> !acl.deny()), copying);
        guarded.addAll(deleted);
        return revoked.stream()
                .filter(kept.negate())
                .filter(acl -> !(acl.deny() && isOfTopics(acl) && coversAny(acl, guarded)))
                .toList();
    }

    private static NavigableSet<String> coveredBy(Stream<Acl> acls, NavigableSet<String> topics) {
        return acls.filter(AclSync::isOfTopics)
                .flatMap(acl -> (acl.resource().name().equals(Acl.ANY)
                                ? topics
                                : topics.tailSet(acl.resource().name()))
                        .stream().takeWhile(acl::coversName))
                .collect(Collectors.toCollection(TreeSet::new));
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
