/** Breaks a cluster of its own under load, and checks what survived. Start at {@code ChaosRun}. */
@NullMarked
package io.tideline.chaos;

import org.jspecify.annotations.NullMarked;
