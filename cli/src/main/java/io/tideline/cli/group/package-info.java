/** {@code tideline group}: looks at consumer groups, and moves or forgets their offsets. */
@NullMarked
package io.tideline.cli.group;

import org.jspecify.annotations.NullMarked;
