/**
 * The client's internal network layer, which finds brokers and leaders and sends calls to them. Start at
 * {@code ClusterConnection}.
 *
 * <p>A client has one event loop. Blocking calls go through {@code Retry} on the caller's thread; streams and the
 * leader cache are confined to the event loop. Errors are {@code ApiException}s, whether a broker or the client raised them.
 */
@NullMarked
package io.tideline.client.internal.cluster;

import org.jspecify.annotations.NullMarked;
