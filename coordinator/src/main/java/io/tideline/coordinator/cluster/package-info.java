/**
 * A broker's membership in its cluster. Start at {@code MetadataEventLoop}, which registers the broker, follows what
 * ZooKeeper holds, and acts as the controller once it is elected. All of it runs on one loop that may block and that
 * serves no records, so producing and fetching never wait for ZooKeeper.
 */
@NullMarked
package io.tideline.coordinator.cluster;

import org.jspecify.annotations.NullMarked;
