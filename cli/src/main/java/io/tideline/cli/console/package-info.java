/**
 * What every command shares: its standard streams, the global options, signals, and the way that it fails.
 *
 * <p>Data goes to standard output and everything else to standard error.
 */
@NullMarked
package io.tideline.cli.console;

import org.jspecify.annotations.NullMarked;
