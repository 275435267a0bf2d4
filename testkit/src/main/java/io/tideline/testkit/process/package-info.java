/** A broker or a ZooKeeper server as a child process, and its files. Start at {@code NodeProcess}. */
@NullMarked
package io.tideline.testkit.process;

import org.jspecify.annotations.NullMarked;
