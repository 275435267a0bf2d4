/** What every command shares: the global options, and signals. */
@NullMarked
package io.tideline.cli.console;

import org.jspecify.annotations.NullMarked;
