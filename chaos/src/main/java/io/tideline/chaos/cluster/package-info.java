/** Watches the cluster of a run, for the timeline and for the faults that aim at a leader. */
@NullMarked
package io.tideline.chaos.cluster;

import org.jspecify.annotations.NullMarked;
