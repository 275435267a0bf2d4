/**
 * The broker process. {@code BrokerServer} gives a broker real threads, disks, sockets and ZooKeeper, as
 * {@code BrokerSettings} describe them.
 */
@NullMarked
package io.tideline.server;

import org.jspecify.annotations.NullMarked;
