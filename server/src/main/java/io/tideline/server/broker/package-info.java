/**
 * A broker without its sockets and threads. {@code Broker} wires logs, replicas and the cluster agent to a
 * {@code Platform}; the other classes are the operations that every listener translates its protocol into.
 */
@NullMarked
package io.tideline.server.broker;

import org.jspecify.annotations.NullMarked;
