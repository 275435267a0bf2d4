package io.tideline.coordinator.group.offsets;

/**
 * What a stored offset remembers of the group's last commit at a mirror's source. Commits here pass it on until the topic
 * is promoted, so that any coordinator can tell a new commit at the source from a repeated copy.
 *
 * @param fingerprint a hash of that commit's offset and metadata
 * @param deferred whether that commit is still to be stored, once the group has no members here
 */
public record SourceMark(long fingerprint, boolean deferred) {}
