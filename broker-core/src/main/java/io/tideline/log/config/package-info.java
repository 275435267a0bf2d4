/**
 * What the broker gives a log from outside: its settings and its clock. Start at {@code LogSettings}.
 */
@NullMarked
package io.tideline.log.config;

import org.jspecify.annotations.NullMarked;
