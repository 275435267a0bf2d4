/**
 * Finds the cluster that a command means, and opens clients to it.
 */
@NullMarked
package io.tideline.cli.connect;

import org.jspecify.annotations.NullMarked;
