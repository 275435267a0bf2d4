/**
 * The data behind the metrics and the status page. Start at {@code ClusterMonitor}. It is computed only on request, and never
 * on an event loop.
 */
@NullMarked
package io.tideline.server.monitor;

import org.jspecify.annotations.NullMarked;
