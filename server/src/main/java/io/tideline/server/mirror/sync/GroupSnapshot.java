package io.tideline.server.mirror.sync;

import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceCommits;
import io.tideline.server.mirror.source.SourceGroup;
import io.tideline.v1.MirrorGroup;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * The groups of a source, and their offsets.
 *
 * @param commits lacks the share groups, and those that the login may not describe
 */
public record GroupSnapshot(List<SourceGroup> groups, Map<String, SourceCommits> commits) {
    public static CompletableFuture<GroupSnapshot> read(SourceCluster source, LoopFutures futures) {
        return futures.call(source::groups).thenCompose(groups -> {
            List<String> ids = withOffsets(groups).toList();
            return futures.<Map<String, SourceCommits>>call(reply -> source.groupOffsets(ids, reply))
                    .thenApply(commits -> new GroupSnapshot(groups, new TreeMap<>(commits)));
        });
    }

    /** The groups that have offsets in any of these topics. */
    public List<MirrorGroup> consuming(Set<String> topics) {
        return groups.stream()
                .filter(group -> {
                    SourceCommits found = commits.get(group.id());
                    return found != null
                            && Stream.concat(found.offsets().keySet().stream(), found.unstable().stream())
                                    .anyMatch(partition -> topics.contains(partition.topic()));
                })
                .map(group -> MirrorGroup.newBuilder()
                        .setId(group.id())
                        .setActiveAtSource(group.hasMembers())
                        .build())
                .toList();
    }

    /** A sentence about the groups whose offsets the login may not read, if there are any. */
    public Optional<String> denial() {
        List<String> denied =
                withOffsets(groups).filter(id -> !commits.containsKey(id)).toList();
        return denied.stream()
                .findFirst()
                .map(first ->
                        "The mirror's login may not read the offsets of the group '%s'%s. Allow it Describe on every group at the source."
                                .formatted(
                                        first, denied.size() == 1 ? "" : " and of " + (denied.size() - 1) + " more"));
    }

    private static Stream<String> withOffsets(List<SourceGroup> groups) {
        return groups.stream()
                .filter(group -> group.kind() != SourceGroup.Kind.SHARE)
                .map(SourceGroup::id);
    }
}
