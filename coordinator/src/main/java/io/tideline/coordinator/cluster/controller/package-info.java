/**
 * The controller: the one broker that writes leaders and ISRs. Start at {@code Controller}. It keeps no state of its
 * own beyond waiting requests: each pass compares the metadata with how things should be, and returns the writes that
 * close the gap. So a new controller needs no handover, and a write with an unknown outcome needs only another pass.
 */
@NullMarked
package io.tideline.coordinator.cluster.controller;

import org.jspecify.annotations.NullMarked;
