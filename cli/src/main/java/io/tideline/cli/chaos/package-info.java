/** {@code tideline chaos}: breaks a cluster of its own under load, and checks what survived. Start at {@code ChaosRun}. */
@NullMarked
package io.tideline.cli.chaos;

import org.jspecify.annotations.NullMarked;
