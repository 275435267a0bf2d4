/**
 * A broker without its sockets and threads. {@code Broker} wires the logs, replicas and coordinators to a
 * {@code Platform}. {@code ClientSession} is all that a listener sees of it, and checks the caller's rights.
 */
@NullMarked
package io.tideline.server.broker;

import org.jspecify.annotations.NullMarked;
