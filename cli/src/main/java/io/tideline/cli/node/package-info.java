/**
 * One long-running process, a broker or a ZooKeeper server: the commands that are one, and {@code NodeProcess}, which
 * starts one as a child.
 */
@NullMarked
package io.tideline.cli.node;

import org.jspecify.annotations.NullMarked;
