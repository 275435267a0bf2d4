/**
 * Internal. A consumer's part in its group. Start at {@code GroupReader}.
 *
 * <p>The {@code Member} talks to the coordinator from the loop, but never takes a partition from the application: the
 * {@code GroupReader} does that inside a poll, and only then does the coordinator hear that the partition is free.
 */
@NullMarked
package io.tideline.client.internal.group;

import org.jspecify.annotations.NullMarked;
