/** {@code tideline chaos}: its options, and how it prints a result. */
@NullMarked
package io.tideline.cli.chaos;

import org.jspecify.annotations.NullMarked;
