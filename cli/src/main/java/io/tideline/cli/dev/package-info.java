/**
 * A whole cluster on this machine, as child processes. Start at {@code LocalCluster}.
 */
@NullMarked
package io.tideline.cli.dev;

import org.jspecify.annotations.NullMarked;
