/** The survey of a source before a mirror is created: what would be copied, what would not, and what stands in the way. */
@NullMarked
package io.tideline.server.mirror.plan;

import org.jspecify.annotations.NullMarked;
