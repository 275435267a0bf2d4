/**
 * The {@code topic} commands.
 */
@NullMarked
package io.tideline.cli.topic;

import org.jspecify.annotations.NullMarked;
