/**
 * Tideline's Java client. Start at {@link io.tideline.client.Producer}, {@link io.tideline.client.Consumer} or
 * {@link io.tideline.client.Admin}. Failures are reported as a {@link io.tideline.client.TidelineException}.
 *
 * <p>The public types of this package are the whole API. Later releases may add methods to its interfaces and constants
 * to its enums. The packages below it are internal, and know nothing of this one.
 */
@NullMarked
package io.tideline.client;

import org.jspecify.annotations.NullMarked;
