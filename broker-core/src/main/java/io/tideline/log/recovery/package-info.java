/**
 * Opens a stored log after a clean shutdown or a crash. Start at {@code LogRecovery}. It never truncates below the
 * recovery point.
 */
@NullMarked
package io.tideline.log.recovery;

import org.jspecify.annotations.NullMarked;
