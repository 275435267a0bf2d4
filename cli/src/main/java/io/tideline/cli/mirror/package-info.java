/** The command {@code tideline mirror}, which moves topics here from another cluster. Start at {@code MirrorCommand}. */
@NullMarked
package io.tideline.cli.mirror;

import org.jspecify.annotations.NullMarked;
