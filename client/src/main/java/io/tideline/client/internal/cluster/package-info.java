/**
 * Internal. Finds brokers and leaders, and carries calls to them. Start at {@code Cluster}.
 *
 * <p>A client has one event loop. Blocking calls go through {@code Retry} on the caller's thread; streams and the
 * leaders that they follow belong to the loop. Errors are {@code Failure}s, whether a broker or the client raised them.
 */
@NullMarked
package io.tideline.client.internal.cluster;

import org.jspecify.annotations.NullMarked;
