/**
 * A whole cluster on this machine, as child processes. Start at {@code LocalCluster}.
 */
@NullMarked
package io.tideline.testkit.cluster;

import org.jspecify.annotations.NullMarked;
