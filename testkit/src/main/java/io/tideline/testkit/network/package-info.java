/**
 * A network that can be broken without root: TCP proxies on loopback. Start at {@code ProxyNetwork}. Of what the
 * bytes mean, it knows only where an ack ends.
 *
 * <p>It does to a connection only what a real network can: bytes arrive late, or the connection breaks. They are never
 * dropped from the middle of a stream, or reordered. One thread owns all of its state.
 */
@NullMarked
package io.tideline.testkit.network;

import org.jspecify.annotations.NullMarked;
