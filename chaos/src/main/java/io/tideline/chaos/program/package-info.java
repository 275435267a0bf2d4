/** The user's program, as a child process that cannot outlive the run. Start at {@code UserProgram}. */
@NullMarked
package io.tideline.chaos.program;

import org.jspecify.annotations.NullMarked;
