/**
 * All the logs of a broker: recovers them at the start, creates and deletes them, and closes them. Start at
 * {@code LogManager}.
 */
@NullMarked
package io.tideline.log.manager;

import org.jspecify.annotations.NullMarked;
