/**
 * What the metrics and the status page say. Start at {@code Monitor}. Nothing here runs until somebody asks, and none of
 * it on a loop.
 */
@NullMarked
package io.tideline.server.monitor;

import org.jspecify.annotations.NullMarked;
