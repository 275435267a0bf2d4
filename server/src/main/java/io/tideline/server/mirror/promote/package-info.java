/** The promotion of a mirror, as the controller runs it. */
@NullMarked
package io.tideline.server.mirror.promote;

import org.jspecify.annotations.NullMarked;
