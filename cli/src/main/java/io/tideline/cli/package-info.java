/**
 * The {@code tideline} command. {@code Tideline} names the subcommands and turns failures into exit codes; each
 * subpackage holds one family of them.
 */
@NullMarked
package io.tideline.cli;

import org.jspecify.annotations.NullMarked;
