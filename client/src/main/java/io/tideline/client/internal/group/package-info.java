/**
 * The internals of a consumer's group membership and offset commits. Start at {@code GroupReader}.
 *
 * <p>The {@code MembershipManager} talks to the coordinator from the event loop, but never takes a partition from the application:
 * the {@code GroupReader} does that inside a poll, and only then is the coordinator told that the partition is free.
 */
@NullMarked
package io.tideline.client.internal.group;

import org.jspecify.annotations.NullMarked;
