/** A local cluster whose processes and links can be broken. Start at {@code ProxiedCluster}. */
@NullMarked
package io.tideline.cli.chaos.cluster;

import org.jspecify.annotations.NullMarked;
