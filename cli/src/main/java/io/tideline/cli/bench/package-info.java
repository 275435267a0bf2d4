/** {@code tideline bench}: its options, and how it prints a result. */
@NullMarked
package io.tideline.cli.bench;

import org.jspecify.annotations.NullMarked;
