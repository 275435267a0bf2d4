/** The commands that are one long-running process: a broker, or a ZooKeeper server. */
@NullMarked
package io.tideline.cli.node;

import org.jspecify.annotations.NullMarked;
