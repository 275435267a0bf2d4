/**
 * Takes a request to the event loop of the partition or coordinator that serves it, and brings the answer back. Start
 * at {@code PartitionRouter}.
 */
@NullMarked
package io.tideline.server.routing;

import org.jspecify.annotations.NullMarked;
