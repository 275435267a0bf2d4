/**
 * The cluster that a mirror copies, in Tideline's own types, so that the simulator can stand in for it. Start at {@link
 * io.tideline.server.mirror.source.SourceCluster}.
 */
@NullMarked
package io.tideline.server.mirror.source;

import org.jspecify.annotations.NullMarked;
