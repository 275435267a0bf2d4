/** {@code tideline dev}, which runs a whole cluster on this machine. */
@NullMarked
package io.tideline.cli.dev;

import org.jspecify.annotations.NullMarked;
