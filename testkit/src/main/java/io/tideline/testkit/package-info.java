/** Starts a cluster on this machine, and breaks it. Start at {@code LocalCluster}. It is not public API. */
@NullMarked
package io.tideline.testkit;

import org.jspecify.annotations.NullMarked;
