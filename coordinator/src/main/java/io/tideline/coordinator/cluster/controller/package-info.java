/**
 * The one broker that writes leadership. Start at {@code Controller}. It keeps no state of its own beyond waiting
 * requests: each turn it compares a view with how things should be, and returns the writes that close the gap. So a
 * successor needs no handover, and a write with an unknown outcome needs only another look.
 */
@NullMarked
package io.tideline.coordinator.cluster.controller;

import org.jspecify.annotations.NullMarked;
