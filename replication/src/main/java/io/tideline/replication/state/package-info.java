/**
 * What the controller decides about a partition, and what a replica may ask of it. Immutable values only.
 */
@NullMarked
package io.tideline.replication.state;

import org.jspecify.annotations.NullMarked;
