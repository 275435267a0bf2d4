/**
 * Whole clusters in one thread: the production log, replication and controller classes on a simulated clock, network,
 * disk and metadata store. Start at {@code SimCluster}. A run depends on nothing but its seed.
 */
package io.tideline.sim;
