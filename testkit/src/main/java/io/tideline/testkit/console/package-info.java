/** The standard streams of a tool, and how it fails. Data goes to standard output and all else to standard error. */
@NullMarked
package io.tideline.testkit.console;

import org.jspecify.annotations.NullMarked;
