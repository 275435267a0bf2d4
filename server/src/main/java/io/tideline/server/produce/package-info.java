/** The produce path that both listeners share: validation, then the append, in the order of arrival. */
@NullMarked
package io.tideline.server.produce;

import org.jspecify.annotations.NullMarked;
