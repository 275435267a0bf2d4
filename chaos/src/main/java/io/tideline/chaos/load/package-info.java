/**
 * A load generator that checks what it reads back. Start at {@code LoadRun}. It sees a client only as a {@code Driver}, so
 * the benchmarks can put the same load on other systems.
 */
@NullMarked
package io.tideline.chaos.load;

import org.jspecify.annotations.NullMarked;
