/** The promotion of a mirror, as the controller runs it. Start at {@link PromotionAttempt}. */
@NullMarked
package io.tideline.server.mirror.promote;

import org.jspecify.annotations.NullMarked;
