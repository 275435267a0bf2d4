/**
 * Kafka's record batch, version 2: the bytes that a producer encodes and that then travel unchanged to disk, to followers
 * and to consumers. Start at {@code BatchView} to read one and at {@code BatchBuilder} to write one.
 *
 * <p>Everything reads in place, from heap or direct buffers, and moves no position or limit of the caller's.
 */
@NullMarked
package io.tideline.record;

import org.jspecify.annotations.NullMarked;
